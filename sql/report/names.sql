-- Every name that a flag can take, with its kind.
select 'rule set' as kind, rules as name from internal.rule_sets
union
select 'suite', suite from internal.suites
union
select 'model', model from internal.results_files
union
select 'domain', domain from internal.tasks
union
select 'suite', suite from internal.bench_sets
union
select 'model', agent from internal.bench_sets
order by all
