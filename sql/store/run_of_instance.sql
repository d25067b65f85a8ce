select max(run_id) from internal.parts where instance = $1 having count(run_id) > 0
