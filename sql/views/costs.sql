-- What some tokens cost at a model's prices. Reads and writes of the cache are parts of the input.
create or replace macro internal.cost(used, price) as (
    used.input_tokens * price.input_usd_per_mtok
    + coalesce(used.cache_read_tokens * (price.cached_read_usd_per_mtok - price.input_usd_per_mtok), 0)
    + coalesce(used.cache_write_tokens * (price.cache_write_usd_per_mtok - price.input_usd_per_mtok), 0)
    + used.output_tokens * price.output_usd_per_mtok
) / 1e6;

-- Payments for no finished episode, under the ids that the store gives their runs. Of several copies of a journal, the fullest counts.
create or replace view internal.run_payments as
with copies as (
    select *, sum(input_tokens) over (partition by source, path) as size from internal.other_payments
)

select copies.* exclude (size) replace (coalesce(stored.run_id, copies.run_id) as run_id)
from copies
left join (select instance, min(run_id) as run_id from internal.results_files where instance is not null group by instance) as stored using (instance)
qualify dense_rank() over (partition by instance, part order by size desc, source, path) = 1;

-- The prices of the models that each run used: those of its own day, or else its bundle's, or else the registry's.
create or replace view internal.run_prices as
with used as (
    select distinct run_id, coalesce(priced_as, model) as model from internal.results_files
    union
    select run_id, unnest(list_append(list_transform(role_usage, lambda it: it.model), coalesce(priced_as, agent)))
    from internal.bench_sets
    left join internal.bench_samples using (file_id, agent, task)
    where layout = 'journal'
    union
    select run_id, coalesce(role_model, priced_as, model) from internal.run_payments
),

recorded as (
    select run_id, unnest(from_json(header -> 'prices', '[{
        "model": "varchar", "input_usd_per_mtok": "double", "output_usd_per_mtok": "double",
        "cached_read_usd_per_mtok": "double", "cache_write_usd_per_mtok": "double"
    }]'), max_depth := 2)
    from internal.run_headers
),

bundled as (
    select run_id, models.* exclude (source)
    from internal.models
    semi join (from internal.holdings where kind = 'models' and path = 'prices.csv') using (source)
    inner join (select distinct source, run_id from main.sources) using (source)
    where run_id not in (select run_id from main.sources where source = '.' and run_id is not null)
)

select distinct on (run_id, model) * exclude (precedence)
from (
    select *, 1 as precedence from recorded
    union all by name
    select *, 2 as precedence from bundled
    union all by name
    -- Our prices must not stand in for those of a user's registry that cannot be read.
    select *, 3 as precedence from used inner join main.models using (model)
    where not exists (from internal.holdings where kind = 'models' and problem is not null)
)
order by run_id, model, precedence;

-- What each episode that asked another model, such as a puzzle's host, paid for that.
create or replace view internal.role_costs as
with asking as (
    select episode_id, run_id, role_usage, role_cost_usd
    from internal.bench_attempts()
    inner join internal.bench_sets using (file_id, agent, task)
    where len(role_usage) > 0
)

select episode_id, run_id, if(count(cost) = count(*), fsum(cost), null) as cost
from (
    select episode_id, run_id, role_cost_usd as cost from asking where role_cost_usd is not null
    union all
    select episode_id, calls.run_id, coalesce(used.billed_usd, internal.cost(used, models))
    from (select episode_id, run_id, unnest(role_usage) as used from asking where role_cost_usd is null) as calls
    left join internal.run_prices as models on models.run_id = calls.run_id and models.model = used.model
)
group by episode_id, run_id;

-- A run's recorded usage is preferred to an estimate, and the two are never added together.
create or replace view costs as
with finished_runs as (
    select runs.suite, run_id, runs.model, runs.tool_selection, sum(files.num_episodes)::bigint as num_episodes, coalesce(min(priced_as), runs.model) as priced_as
    from internal.runs
    inner join internal.results_files as files using (run_id)
    where not runs.is_scripted
    group by runs.suite, run_id, runs.model, runs.tool_selection
    union all
    select suite, run_id, agent, 'all', sum(num_samples)::bigint, coalesce(min(priced_as), agent)
    from internal.bench_runs()
    where layout = 'journal'
    group by suite, run_id, agent
),

runs as (
    select * from finished_runs
    union all
    select distinct suite, run_id, model, tool_selection, 0, coalesce(priced_as, model)
    from internal.run_payments
    anti join finished_runs using (run_id)
),

samples as (
    select run_id, attempts.* from internal.bench_attempts() as attempts inner join internal.bench_sets using (file_id, agent, task)
),

-- Each episode, and each payment for none. `role_model` is null for the agent's own model.
spending as (
    select run_id, true as is_episode, num_requests, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, billed_usd, cost_usd
    from internal.episodes
    inner join internal.results_files using (file_id)
    union all by name
    select run_id, true as is_episode, num_requests, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, billed_usd, cost_usd
    from samples
    union all by name
    select run_id, false as is_episode, role_model, num_requests, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, billed_usd, cost_usd
    from internal.run_payments
),

-- Each costs what its journal says, or else what was billed for it, or else what its tokens come to.
usage as (
    select
        run_id,
        'usage' as basis,
        count(*) filter (is_episode) as num_costed,
        sum(num_requests) filter (role_model is null)::bigint as num_requests,
        sum(input_tokens) filter (role_model is null)::double as input_tokens,
        sum(output_tokens) filter (role_model is null)::double as output_tokens,
        if(count(billed_usd) = count(*), round(sum(billed_usd), 9), null) as billed_usd,
        sum(cache_read_tokens) filter (role_model is null)::double as cache_read_tokens,
        sum(cache_write_tokens) filter (role_model is null)::double as cache_write_tokens,
        if(count(cost) = count(*), round(fsum(cost), 12), null) as cost,
        round(fsum(cost) filter (not is_episode), 12) as open_cost,
        case count(billed_usd) when count(*) then 'billed' when 0 then 'prices' else 'mixed' end as price_basis
    from (
        select spending.*, coalesce(spending.cost_usd, billed_usd, internal.cost(spending, models)) as cost
        from spending
        inner join runs using (run_id)
        left join internal.run_prices as models on models.run_id = runs.run_id and models.model = coalesce(role_model, priced_as)
    )
    where (input_tokens is not null and output_tokens is not null) or (cost is not null and not is_episode)
    group by run_id
),

roles as (
    select run_id, if(count(cost) = count(*), round(fsum(cost), 12), null) as cost from internal.role_costs group by run_id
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
        'traces' as basis,
        sum(num_tasks)::bigint as num_costed,
        sum(num_steps)::bigint as num_requests,
        sum(num_steps * (select fixed_characters from internal.state) + input_characters) / 4 as input_tokens,
        sum(output_characters) / 4 as output_tokens,
        'prices' as price_basis
    from file_traces
    where run_id not in (select run_id from usage)
    group by run_id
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
    if(tokens.basis = 'usage', tokens.cost, internal.cost(tokens, models)) + if(roles.run_id is null, 0, roles.cost) as cost_usd,
    (cost_usd - coalesce(tokens.open_cost, 0)) / nullif(tokens.num_costed, 0) as cost_per_task_usd,
    tokens.billed_usd,
    tokens.cache_read_tokens,
    tokens.cache_write_tokens,
    if(cost_usd is null, null, tokens.price_basis) as price_basis,
    roles.cost as role_cost_usd,
    if(cost_usd is null, null, tokens.open_cost) as open_cost_usd
from runs
left join (from usage union all by name from estimates) as tokens using (run_id)
left join roles on roles.run_id = runs.run_id
left join internal.run_prices as models on models.run_id = runs.run_id and models.model = runs.priced_as;
