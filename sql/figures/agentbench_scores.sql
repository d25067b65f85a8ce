-- The store's agents on the suite $1 above the published ones, if it has any.
with own as (
    -- A variant's score must not stand in a column of published ones.
    select
        agent as label, 'scored' as basis, is_complete,
        if(list_contains(variants, alias(columns('^(os|db|kg|dcg|ltp|hh|ws|wb)$'))), null, columns('^(os|db|kg|dcg|ltp|hh|ws|wb)$')),
        round(overall_score, 10) as overall_score
    from agentbench.overall
    where suite = $1 and internal.is_chosen($2::json, agent, 'all', run_id)
)

select * from own
union all
select model, 'published', true, os, db, kg, dcg, ltp, hh, ws, wb, published_overall
from agentbench.published_scores
where 'agentbench-' || release = $1 and exists (from own) and internal.is_chosen($2::json, model, 'all', '')
order by basis desc, overall_score desc, label
