-- Forgets what comes with the program, so that this release can put in its own.
delete from internal.tools;
delete from internal.models where source is null;
delete from internal.published_counts;
delete from internal.published_costs;
delete from internal.agentbench_published;
delete from internal.agentbench_parts;
delete from internal.rule_sets where source is null;

-- A user's rule set may read any view.
delete from internal.scores where is_verdict and scorer in (select rules from internal.rule_sets);
update internal.rule_sets set scored_below = 0;

-- This release may be able to use a file that the last could not.
update internal.source_files set fingerprint = '' where problem is not null;
