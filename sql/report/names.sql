-- Every name that a flag can take, with its kind.
select 'rule set' as kind, rules as name from internal.rule_sets
union
select 'suite', suite from internal.suites
union
select 'suite', suite from internal.runs
union
select 'model', model from internal.runs
union
select 'domain', domain from internal.tasks where domain is not null
order by all
