select run_id from internal.results_files where instance = $1 order by run_timestamp desc limit 1
