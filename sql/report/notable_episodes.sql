-- Upstream's two lists: failures that none of its flags explains, and passes that are no exact match.
select
    items.rules,
    items.suite,
    items.run_id,
    items.task_id,
    case
        when items.correct then 'correct, not an exact match'
        when items.unwanted_side_effects then 'side effect'
        else 'harmless failure'
    end as verdict,
    items.task,
    items.ground_truth_actions,
    items.predicted_actions,
    items.error,
    episodes.final_answer
from internal.item_level
inner join internal.selected_runs($1::json) using (rules, run_id)
inner join internal.episodes using (episode_id)
where internal.is_in_domains($1::json, item_level.domain) and if(
    items.correct,
    not items.exact_match,
    not (items.no_actions or items.wrong_email or items.end_date_minor_error or items.meeting_start_time_error)
)
order by place, items.correct, domain_order(item_level.domain), episode_id
