select * exclude (is_latest) from agentbench.outcomes where is_latest and suite = 'agentbench-' || $1 order by task, agent, outcome_class
