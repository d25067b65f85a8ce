-- Forgets what comes with the program, so that this release can put in its own.
delete from internal.models where source is null;
delete from internal.published_counts;
delete from internal.published_costs;
delete from internal.agentbench_published;
delete from internal.agentbench_parts;

-- This release may be able to use a file that the last could not.
update internal.source_files set fingerprint = '' where problem is not null;
