-- Every name that a flag can take, with its kind. A stored suite also has the rule set that it goes by.
select 'rule set' as kind, rules as name, null as default_rules from internal.rule_sets
union
-- Another harness's run may have several scorers to choose from.
select 'rule set', unnest(scorers), null from internal.runs where suite_id is null and len(scorers) > 1
union
select 'suite', suite, default_rules from internal.suites left join internal.suite_rules using (suite)
union
select 'suite', suite, null from internal.runs anti join internal.suites using (suite)
union
select 'model', model, null from internal.runs
union
select 'domain', domain, null from internal.tasks where domain is not null
order by all
