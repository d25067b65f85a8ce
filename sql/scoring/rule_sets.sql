select * from internal.rule_sets order by source nulls first, rules
