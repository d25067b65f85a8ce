-- Short questions about what is stored of AgentBench.

-- name: suites
select distinct suite from internal.agentbench_folders order by all

-- name: floors
select * from agentbench.floors_of($1, $2)

-- name: has_parts
select true from internal.parts where reader = 'agentbench' or list_contains(internal.agentbench_environments('v0.2'), benchmark) limit 1
