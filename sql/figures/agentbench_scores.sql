-- The store's agents that have a score on the suite $1, above the published ones, if it has any.
with chosen as (
    -- The environments of which a run of ours has only a part that is no fair sample.
    select *, array(
        select benchmark from internal.runs inner join internal.run_metrics using (run_id, task_set)
        where overall.is_own and run_id = overall.run_id and score is null
    ) as unfair
    from agentbench.overall
    where suite = $1 and internal.is_chosen($2::json, agent, 'all', run_id)
),

own as (
    -- Neither such a part's score nor a variant's may stand in a column of published ones.
    select
        model_label as label, 'scored' as basis, is_complete,
        if(list_contains(variants || unfair, alias(columns('^(os|db|kg|dcg|ltp|hh|ws|wb)$'))), null, columns('^(os|db|kg|dcg|ltp|hh|ws|wb)$')),
        if(unfair = [], round(overall_score, 10), null) as overall_score,
        agent as model, is_run_here, is_highlighted
    from chosen
    inner join temp.run_labels using (run_id)
),

scored as (
    from own where coalesce(os, db, kg, dcg, ltp, hh, ws, wb) is not null
)

select * from scored
union all
select model, 'published', true, os, db, kg, dcg, ltp, hh, ws, wb, published_overall, model, false, model in (from temp.highlighted)
from agentbench.published_scores
where 'agentbench-' || release = $1 and exists (from scored) and internal.is_chosen($2::json, model, 'all', '')
order by basis desc, overall_score desc, label
