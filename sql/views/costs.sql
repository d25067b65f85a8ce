-- A run's recorded usage is preferred to an estimate, and the two are never added together.
create or replace view costs as
with attempts as (
    select run_id, num_requests, input_tokens, output_tokens, billed_usd
    from internal.episodes
    inner join internal.results_files using (file_id)
    union all
    select run_id, num_requests, input_tokens, output_tokens, billed_usd
    from internal.bench_attempts()
    inner join internal.bench_sets using (file_id, agent, task)
),

usage as (
    select
        run_id,
        'usage' as basis,
        count(*) as num_costed,
        sum(num_requests)::bigint as num_requests,
        sum(input_tokens)::double as input_tokens,
        sum(output_tokens)::double as output_tokens,
        if(count(billed_usd) = count(*), round(sum(billed_usd), 9), null) as billed_usd
    from attempts
    where input_tokens is not null and output_tokens is not null
    group by run_id
),

-- Two sources may hold copies of one file.
file_traces as (
    select run_id, unnest(first(traces order by source))
    from internal.traces
    inner join internal.holdings using (source)
    inner join internal.results_files on content_id = file_id
    where holdings.kind = 'results' and internal.traces_path(holdings.path) = traces.path
    group by run_id, file_id
),

-- Upstream's estimate: four characters are a token.
estimates as (
    select
        run_id,
        'traces',
        sum(num_tasks)::bigint,
        sum(num_steps)::bigint,
        sum(num_steps * (select fixed_characters from internal.state) + input_characters) / 4,
        sum(output_characters) / 4,
        null
    from file_traces
    where run_id not in (select run_id from usage)
    group by run_id
),

runs as (
    select runs.suite, run_id, runs.model, runs.tool_selection, sum(files.num_episodes)::bigint as num_episodes, min(priced_as) as priced_as
    from internal.runs
    inner join internal.results_files as files using (run_id)
    where not runs.is_scripted
    group by all
    union all
    select suite, run_id, agent, 'all', num_samples, priced_as from internal.bench_runs() where layout = 'journal'
)

select
    runs.suite,
    runs.run_id,
    runs.model,
    runs.tool_selection,
    tokens.basis,
    runs.num_episodes,
    coalesce(tokens.num_costed, 0) as num_costed,
    tokens.num_requests,
    tokens.input_tokens,
    tokens.output_tokens,
    models.input_usd_per_mtok,
    models.output_usd_per_mtok,
    (input_tokens * input_usd_per_mtok + output_tokens * output_usd_per_mtok) / 1e6 as cost_usd,
    cost_usd / nullif(tokens.num_costed, 0) as cost_per_task_usd,
    tokens.billed_usd
from runs
left join (from usage union all from estimates) as tokens using (run_id)
left join main.models on models.model = coalesce(runs.priced_as, runs.model);
