-- The views that cover every benchmark. Each is WorkBench's rows and then those of the environments that grade themselves.

-- The graded samples that count: of several tries at a task set, only the run's best.
create or replace view internal.graded_episodes as
select * replace (if(is_scored, score, null) as score), coalesce(environment, 'unknown') as benchmark
from internal.bench_graded()
where is_latest;

-- What each episode cost, with any other model that it asked. Null where a price or a count of tokens is not known.
create or replace view internal.episode_costs as
with own as (
    select episode_id, run_id, coalesce(priced_as, model) as model, episodes.* exclude (episode_id)
    from (
        select episode_id, file_id, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, billed_usd, cost_usd from internal.episodes
    ) as episodes
    inner join internal.results_files using (file_id)
    union all by name
    select
        episode_id, run_id, coalesce(priced_as, agent) as model, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, billed_usd, cost_usd
    from internal.bench_samples
    inner join internal.bench_sets using (file_id, agent, task)
)

select episode_id, round(coalesce(cost_usd, billed_usd, internal.cost(own, prices)) + if(roles.episode_id is null, 0, roles.cost), 12) as cost_usd
from own
left join internal.run_prices as prices using (run_id, model)
left join internal.role_costs as roles using (episode_id);

create or replace view episodes as
select episodes.*, cost_usd
from (
    select *, 'workbench' as benchmark from internal.office_episodes
    union all by name
    select
        episode_id, suite, run_id, agent as model, 'all' as tool_selection, task_id, trial,
        if(outcome_class = 'completed', '', internal.status_in_words(status)) as error,
        result ->> 'answer' as final_answer,
        num_requests, input_tokens, output_tokens, billed_usd, cache_read_tokens, cache_write_tokens, duration_ms, benchmark
    from internal.graded_episodes
) as episodes
left join internal.episode_costs using (episode_id);

create or replace view scores as
select episode_id, rules as scorer, correct::double as score, unwanted_side_effects as is_harmful from internal.verdicts
union all
select episode_id, 'environment', score, null from internal.graded_episodes;

-- `items`, with WorkBench's episodes under the rule set `asked`, or under their suite's own if that is null.
create or replace macro internal.items_under(asked) as table
with scored as (
    select
        episode_id, 'workbench' as benchmark, suite, suite as task_set, run_id, model, task_id, trial,
        coalesce(base_template, task_id) as cluster,
        correct::double as score,
        unwanted_side_effects as is_harmful,
        case when error = '' then 'completed' when internal.is_limit(error) then 'task limit reached' else 'agent error' end as status,
        input_tokens, output_tokens, duration_ms
    from internal.office_episodes
    inner join internal.verdicts using (episode_id)
    where internal.is_under(asked, rules, suite)
    union all
    select episode_id, benchmark, suite, task, run_id, agent, task_id, trial, task_id, score, null, status, input_tokens, output_tokens, duration_ms
    from internal.graded_episodes
)

select
    scored.* exclude (input_tokens, output_tokens, duration_ms),
    if(score < 1, coalesce(kind, 'other'), null) as failure_kind,
    input_tokens, output_tokens, cost_usd, duration_ms
from scored
left join (
    select episode_id, kind from internal.episode_failures(asked) union all select episode_id, kind from internal.sample_failures
) using (episode_id)
left join internal.episode_costs using (episode_id);

create or replace view items as
select * from internal.items_under(null);

create or replace view messages as
with transcripts as (
    select suite, run_id, agent as model, task_id, trial, episode_id, list_concat(system_messages, messages) as messages
    from internal.graded_episodes
)

select * from internal.office_messages
union all
select * exclude (messages), generate_subscripts(messages, 1), unnest(messages, max_depth := 2) from transcripts;

-- An environment's tasks are those that some run has played.
create or replace view tasks as
select *, 'workbench' as benchmark, suite as task_set, coalesce(base_template, task_id) as cluster from internal.office_tasks
union all by name
select suite, task_id, min(question) as task, min(benchmark) as benchmark, min(graded.task) as task_set, task_id as cluster
from internal.graded_episodes as graded
group by suite, task_id;

create or replace view runs as
with graded as (
    select
        run_id,
        suite,
        agent as model,
        'all' as tool_selection,
        strftime(max(coalesce(try_strptime(header ->> 'ordered_at', '%Y-%m-%d_%H-%M-%S'), try_cast(header ->> 'started_at' as timestamp), ended_at)), '%Y-%m-%d_%H-%M-%S') as run_timestamp,
        sum(num_samples)::bigint as num_episodes,
        sum(num_planned // greatest(coalesce(try_cast(header ->> 'num_trials' as integer), num_trials), 1))::bigint as num_tasks,
        greatest(max(coalesce(try_cast(header ->> 'num_trials' as integer), num_trials)), 1)::integer as num_trials,
        bool_and(num_samples - coalesce(num_unfinished, 0) = num_planned) as is_complete,
        starts_with(agent, 'scripted-') as is_scripted,
        if(bool_or(layout = 'journal'), 'workbench', null) as harness
    from internal.bench_runs()
    where is_latest
    group by run_id, suite, agent
)

select * from internal.office_runs
union all by name
select graded.*, settings, row_number() over (partition by suite, model order by run_timestamp desc nulls last, run_id desc) as recency
from graded
left join internal.run_settings using (run_id);

-- A run that has only a part of a task set has a score only if that part is a fair sample.
create or replace macro internal.run_scores_under(asked) as table
with office as (
    select
        'workbench' as benchmark, suite, suite as task_set, run_id, model,
        coalesce(completion_rate, sample_rate) as score,
        coalesce(completion_low, sample_low) as score_low,
        coalesce(completion_high, sample_high) as score_high,
        coalesce(side_effect_rate, sample_side_effects / sample_episodes) as harm_rate,
        num_episodes, num_planned
    from leaderboard_of([]::varchar[], only_runs := (select list(run_id) from internal.runs))
    where internal.is_under(asked, rules, suite)
),

graded as (
    select
        scores.*,
        -- Other people's outputs record no order of their tasks, so only a whole set has a score.
        if(
            layout = 'journal',
            scope is not null and coalesce(len(fair_task_ids) = num_answered, true),
            num_samples = num_planned or basis = 'overall.json'
        ) as is_fair
    from agentbench.scores
    left join (select * rename (task_set as task) from internal.run_scopes) using (run_id, task)
    left join (select run_id, task_set as task, count(*) as num_answered from internal.sample_scores group by all) using (run_id, task)
    where is_latest
),

episode_totals as (
    select run_id, task_set, if(count(cost_usd) = count(*), round(fsum(cost_usd), 12), null) as cost_usd
    from (
        select episode_id, run_id, suite as task_set from internal.office_episodes
        union all
        select episode_id, run_id, task from internal.graded_episodes
    )
    inner join internal.episode_costs using (episode_id)
    group by run_id, task_set
)

select *
from (
    select * from office
    union all
    select
        coalesce(environment, 'unknown'), suite, task, run_id, agent,
        if(is_fair, round(score / 100, 12), null), if(is_fair, score_low / 100, null), if(is_fair, score_high / 100, null), null,
        if(basis = 'overall.json', num_samples, least(num_scored, num_samples)), num_planned
    from graded
)
left join episode_totals using (run_id, task_set);

create or replace view run_scores as
select * from internal.run_scores_under(null);
