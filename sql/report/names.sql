-- Every name that a flag can take, with its kind. A stored suite also has the rule set that it goes by, and a scorer has its suite.
select 'rule set' as kind, rules as name, null as default_rules, null as of_suite from internal.rule_sets
union
select 'scorer', unnest(scorers), null, suite from internal.runs where suite_id is null
union
select 'suite', suite, default_rules, null from internal.suites left join internal.suite_rules using (suite)
union
select 'suite', suite, null, null from internal.runs anti join internal.suites using (suite)
union
select 'model', model, null, null from internal.runs
union
select 'domain', domain, null, null from internal.tasks where domain is not null
order by all
