select $1 as run_a, $2 as run_b, $3 as rules, * from compare_runs($1, $2, rule_set := $3)
