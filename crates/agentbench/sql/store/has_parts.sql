-- Whether the store has anything of AgentBench's to settle.
select true from internal.parts where reader = 'agentbench' or list_contains(internal.agentbench_environments('v0.2'), benchmark) limit 1
