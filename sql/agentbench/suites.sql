select distinct 'agentbench-' || release from internal.bench_sets order by all
