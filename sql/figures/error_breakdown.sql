select * from error_breakdown where rules = $1 and run_id = $2 order by kind = 'other', harmless_failures + side_effects desc, kind
