select *, (select min(scored_below) from internal.rule_sets) as scored_below from internal.state
