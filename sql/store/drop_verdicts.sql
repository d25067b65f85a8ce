delete from internal.verdicts where rules = $1
