create or replace view tools as
select * from internal.tools;

create or replace view models as
select * from internal.models;

create or replace view rule_sets as
select rules, path, sql from internal.rule_sets;

create or replace view sources as
select
    holdings.source,
    holdings.path,
    holdings.kind,
    suites.suite,
    results_files.run_id,
    holdings.problem
from internal.holdings
left join internal.results_files on holdings.content_id = results_files.file_id
left join internal.suites on coalesce(results_files.suite_id, holdings.content_id) = suites.suite_id;
