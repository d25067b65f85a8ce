select sql from rule_sets where rules = $1
