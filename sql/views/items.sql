create or replace view episodes as
select
    episode_id, suite, run_id, model, tool_selection, results_file, domain, task_id, base_template, trial,
    actions as predicted_actions, len(actions) as num_predicted_actions, error, final_answer,
    num_requests, input_tokens, output_tokens, billed_usd, cache_read_tokens, cache_write_tokens, duration_ms, benchmark, priced.cost_usd
from internal.counted_episodes
left join internal.episode_costs as priced using (episode_id);

create or replace macro internal.items_under(asked) as table
select
    episode_id, benchmark, suite, task_set, run_id, model, task_id, trial, cluster, score, is_harmful, status,
    if(score < 1, kind, null) as failure_kind,
    input_tokens, output_tokens, priced.cost_usd, duration_ms
from internal.episodes_under(asked)
left join (select episode_id, kind from internal.failures_under(asked)) using (episode_id)
left join internal.episode_costs as priced using (episode_id);

create or replace view items as
select * from internal.items_under(null);
