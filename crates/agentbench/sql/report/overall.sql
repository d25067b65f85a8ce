-- Runs that differ in more than their prompts are not ordered together.
select
    *,
    (select count(*) from agentbench.published_scores where published_scores.release = overall.release and internal.is_comparable(kind)) as num_published,
    trim(regexp_replace(coalesce(conditions, '') || '; ', '(\w+: prompts \w+; )|(prompts \w+; )', '', 'g'), '; ') as other_conditions,
    array(
        select benchmark from internal.runs inner join internal.run_metrics using (run_id, task_set)
        where overall.is_own and run_id = overall.run_id and score is null
    ) as unfair
from agentbench.overall
where internal.is_agentbench_selected($1::json, suite, agent, run_id)
order by suite, is_own, other_conditions, overall_score desc, agent, run_id
