update internal.rule_sets set scored_below = $2 where rules = $1
