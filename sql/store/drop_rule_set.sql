delete from internal.rule_sets where rules = $1
