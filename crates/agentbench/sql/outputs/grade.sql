-- Grades the parts that `fit_task_files` has just taken up. Status is not success, so every reward comes from the result.
create or replace temporary table graded as
with samples as (
    select
        episode_id, task_key, status, result, episodes.details, parts.benchmark, settled.release, layout, withheld, label_number, question, labels,
        if(layout = 'journal', result ->> 'type', stored.kind) as kind,
        if(layout = 'journal', coalesce(given.reward, given.score), try_cast(episodes.details ->> 'reward' as double)) as recorded_reward,
        given.cause as given_cause,
        messages,
        coalesce(final_answer, internal.submitted_answer(messages)) as answer,
        if(layout = 'journal', reference, null) as own_labels,
        -- A recorded reward needs no task file, but another task's question must not be shown beside it.
        case
            when question is null or settled.release = 'v0.2' and parts.benchmark in ('db', 'kg') or parts.benchmark = 'hh' then true
            when len(messages) > 0
                then contains(internal.letters(array_to_string([message.content for message in messages], ' ')), internal.letters(question))
        end as shows_its_task
    from internal.agentbench_parts as settled
    inner join internal.parts using (part_id)
    inner join internal.episodes using (part_id)
    inner join internal.tasks using (task_key)
    left join (from internal.scores where scorer = 'environment') as given using (episode_id)
    left join internal.dataset_tasks as stored
        on stored.content_id = task_file.content_id and stored.release = task_file.release and stored.split = task_file.split
        and stored.sample_index = tasks.sample_index
    where not is_graded
)

select
    * exclude (result, details),
    case
        when withheld is not null then null
        when release = 'fc' or layout = 'journal' then recorded_reward
        when benchmark in ('os', 'hh') then coalesce((result ->> 'result') in ('true', '1', '1.0'), false)::double
        when benchmark = 'ws' then try_cast(result ->> 'reward' as double)
        when benchmark = 'ltp' then try_cast(result ->> 'progress' as double)
        when benchmark = 'dcg' then internal.card_score(cards[1], cards[2], cards[3], cards[4])
        when labels is null then null
        when benchmark = 'kg'
            then coalesce(2 * len(list_intersect(predicted, labels)) / nullif(len(predicted) + len(list_distinct(labels)), 0), 0)
        when benchmark = 'db' and json_type(result) = 'OBJECT' then coalesce(case
            when kind in ('INSERT', 'UPDATE', 'DELETE') then (result ->> 'answer') = labels[1]
            when answer_number is not null and label_number is not null then answer_number = label_number
            else list_count(answer_items) = len(answer_items) and list_has_all(answer_items, labels) and list_has_all(labels, answer_items)
        end, false)::double
    end as reward
from (
    select
        *,
        internal.predicted_entities(result) as predicted,
        internal.card_totals(benchmark, result) as cards,
        -- A database answer as Python reads it: its items, with null for any that is no string, and the only one as a number.
        from_json(details -> 'answer_items', '["varchar"]') as answer_items,
        try_cast(details ->> 'answer_number' as double) as answer_number
    from samples
);

delete from internal.scores where scorer = 'environment' and episode_id in (select episode_id from temp.graded);

insert into internal.scores by name
select
    episode_id,
    'environment' as scorer,
    reward,
    -- AgentRL's client leaves the other statuses out of its mean.
    if(
        layout <> 'agentrl' or status in ('completed', 'unknown', 'agent validation failed', 'agent invalid action', 'task limit reached'),
        internal.agentbench_score(release, benchmark, reward),
        null
    ) as score,
    coalesce(if(layout = 'journal', given_cause, null), case
        when reward is null then withheld
        when reward >= 1 then null
        when status = 'task error' and internal.has_no_arguments(messages[-1])
            then format('It called `{}` with no arguments, which ended the task.', messages[-1].tool)
        when status = 'task error' and messages[-1].tool = 'bash_action'
            then 'Its last script gave no result, as when a script ends the shell or waits for input, and that ended the task.'
        when benchmark = 'hh' then internal.household_cause(release, status, moves[-1], internal.unavailable_actions(messages))
        when benchmark = 'dcg' then concat_ws(
            ' ',
            format('It won {:.0f} of {:.0f} games, and took {:.0f} of the opponent''s {:.0f} health.', cards[1], cards[2], cards[3], 1600.0 * cards[4]),
            if(status = 'completed', null, internal.status_in_words(status))
        )
        when benchmark = 'ltp' then format('Its questions found {:.0f}% of the puzzle''s keys.', 100 * reward)
        when status = 'task limit reached' and release = 'fc' and len(messages) > 0
            then internal.status_in_words(status) || ' ' || internal.idle_replies(messages, calls)
        when status <> 'completed' then null
        when kind in ('INSERT', 'UPDATE', 'DELETE') then 'It left the table otherwise than the reference statement does.'
        when benchmark = 'ws' and price_at is not null then internal.purchase_cause(
            reward, internal.request_in(messages), page[price_at - 1], page[price_at][8:],
            list_distinct(page[list_position(page, '< Prev') + 1:price_at - 2]).list_sort(), internal.latest_clicks(messages)
        )
        when benchmark = 'kg' and release = 'v0.2' then format(
            '{} of the {} members that it submitted are among the {} right ones.',
            len(list_intersect(predicted, labels)), len(predicted), len(list_distinct(labels))
        )
        when reward > 0 then null
        when benchmark = 'ws' then 'It bought nothing that fits the instruction.'
        when benchmark in ('db', 'os') and answer is not null and len(wanted) > 0
            then format('It answered {}, where {} was expected.', internal.quoted(answer), internal.quoted(array_to_string(wanted, ', ')))
        when benchmark = 'os' and answer is not null then format('Its answer {} did not pass the task''s check.', internal.quoted(answer))
        when benchmark = 'os' and release = 'fc' and len(calls) > 0 then 'It finished with no answer, and did not pass the task''s check.'
        when benchmark = 'os' then 'Its answer, or the state that it left, did not pass the task''s check.'
    end) as cause
from (
    select
        *,
        coalesce(own_labels, if(shows_its_task is not false, labels, null)) as wanted,
        [line for line in messages if line.tool is not null] as calls,
        if(
            release = 'fc',
            list_filter([internal.first_argument(call.content) for call in calls], lambda action: action is not null),
            [line.content for line in messages if line.role = 'assistant']
        ) as moves,
        internal.product_page(messages) as page,
        list_position([starts_with(part, 'Price: ') for part in page], true) as price_at
    from temp.graded
);

update internal.tasks
set
    kind = found.kind,
    request = if(is_own, request, if(is_its_task, question, null)),
    reference = if(is_own, reference, if(is_its_task, labels, null))
from (
    select
        task_key, bool_or(layout = 'journal') as is_own, coalesce(bool_or(shows_its_task), true) as is_its_task,
        any_value(kind) as kind, any_value(labels) as labels,
        min(if(benchmark = 'hh', internal.household_goal(messages), question)) as question
    from temp.graded
    group by task_key
) as found
where tasks.task_key = found.task_key;

update internal.agentbench_parts set is_graded = true where not is_graded;
drop table temp.graded;
