select * from internal.rule_sets order by rules
