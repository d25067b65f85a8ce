select * from template_histogram where rules = $1 and run_id = $2 order by percent_correct
