select run_id from internal.results_files where instance = $1
union all
select run_id from internal.bench_sets where instance = $1
order by run_id desc
limit 1
