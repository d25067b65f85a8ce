-- What AgentBench adds to the recorded episodes of the runs or task sets in the JSON list $1, on the task $2 or on all.
with samples as (
    select * replace (coalesce(nullif(question, ''), internal.request_in(messages)) as question), question is not null as has_its_task
    from internal.agentbench_episodes
    where is_latest
        and list_has_any(from_json($1, '["varchar"]'), [run_id, run_id || '/' || task])
        and coalesce($2, task_id) in (task_id, task || '-' || sample_index)
),

-- The function-calling release numbers its shell tasks by the order of a folder, so answer keys are found by their questions.
answer_keys as (
    select
        benchmark as environment, internal.letters(question) as letters,
        any_value(definition::json -> if(benchmark = 'os', 'evaluation', 'answer'))::varchar as answer_key
    from internal.dataset_tasks
    where benchmark in ('os', 'kg')
    group by all
    having count(distinct definition::json -> if(benchmark = 'os', 'evaluation', 'answer')) = 1
)

select
    episode_id,
    samples.environment,
    samples.release,
    is_flagged,
    flawed.flaw as known_flaw,
    layout = 'journal' as is_own,
    if(layout <> 'journal' and reward is null, withheld, null) as withheld,
    samples.question,
    coalesce(result ->> 'answer', result ->> 'predict', if(layout = 'journal', null, internal.submitted_answer(messages))) as answer,
    answer_key,
    if(samples.environment = 'wb', result::varchar, null) as browsing_result,
    if(has_its_task and samples.kind in ('INSERT', 'UPDATE', 'DELETE'), definition::json ->> '$.label[0]', null) as reference_statement,
    if(has_its_task and samples.kind in ('INSERT', 'UPDATE', 'DELETE') and reward = 0, definition, null) as failed_write
from samples
left join internal.dataset_tasks as stored
    on stored.content_id = task_file.content_id and stored.release = task_file.release and stored.split = task_file.split
    and stored.sample_index = samples.sample_index
-- A wrong label is told by `is_flagged`.
left join (select suite as flawed_suite, task_id as flawed_id, flaw from agentbench.flawed_tasks where environment <> 'db') as flawed
    on flawed_suite = 'agentbench-' || samples.release and flawed_id = samples.task || '-' || samples.sample_index
left join answer_keys on answer_keys.environment = samples.environment and letters = internal.letters(samples.question)
