select
    *,
    (select count(*) from agentbench.published_scores where published_scores.release = overall.release) as num_published
from agentbench.overall
where internal.is_selected($1::json, $1::json ->> 'rules', suite, agent, $1::json ->> 'tool_selection') is not false
order by suite, overall_score desc, agent
