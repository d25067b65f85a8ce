-- Short questions about what is stored of AgentBench.

-- name: suites
select distinct suite from internal.agentbench_folders order by all

-- name: floors
select * from agentbench.floors_of($1, $2)
