select * from agentbench.published_scores where 'agentbench-' || release = $1 order by published_overall desc, model
