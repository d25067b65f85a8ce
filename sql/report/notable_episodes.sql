-- Upstream's two lists: failures that none of its flags explains, and passes that are no exact match.
select
    item_level.rules,
    item_level.suite,
    item_level.run_id,
    item_level.task_id,
    case
        when item_level.correct then 'correct, not an exact match'
        when item_level.unwanted_side_effects then 'side effect'
        else 'harmless failure'
    end as verdict,
    item_level.task,
    item_level.ground_truth_actions,
    item_level.predicted_actions,
    item_level.error,
    episodes.final_answer
from internal.item_level
inner join internal.selected_runs($1::json) using (rules, run_id)
inner join internal.episodes using (episode_id)
where internal.is_in_domains($1::json, item_level.domain) and if(
    item_level.correct,
    not item_level.exact_match,
    not (item_level.no_actions or item_level.wrong_email or item_level.end_date_minor_error or item_level.meeting_start_time_error)
)
order by place, item_level.correct, domain_order(item_level.domain), episode_id
