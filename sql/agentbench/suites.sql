select distinct suite from internal.bench_sets order by all
