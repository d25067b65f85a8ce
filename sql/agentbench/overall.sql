-- Runs that differ in more than their prompts are not ordered together.
select
    *,
    (select count(*) from agentbench.published_scores where published_scores.release = overall.release and internal.is_comparable(kind)) as num_published,
    trim(regexp_replace(coalesce(conditions, '') || '; ', '(\w+: prompts \w+; )|(prompts \w+; )', '', 'g'), '; ') as other_conditions
from agentbench.overall
where internal.is_agentbench_selected($1::json, suite, agent, run_id)
order by suite, is_own, other_conditions, overall_score desc, agent, run_id
