-- Upstream's two lists: failures that none of its flags explains, and passes that are no exact match. They are of
-- the runs in the JSON list $2, in its order, under the rule set and in the domains of the selection $1.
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
inner join internal.episodes using (episode_id)
where internal.is_under($1::json ->> 'rules', item_level.rules, item_level.suite)
and list_contains(from_json($2, '["varchar"]'), item_level.run_id)
and internal.is_in_domains($1::json, item_level.domain)
and if(
    item_level.correct,
    not item_level.exact_match,
    not (item_level.no_actions or item_level.wrong_email or item_level.end_date_minor_error or item_level.meeting_start_time_error)
)
order by list_position(from_json($2, '["varchar"]'), item_level.run_id), item_level.correct, domain_order(item_level.domain), episode_id
