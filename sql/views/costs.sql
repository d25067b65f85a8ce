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
left join (select instance, min(run_id) as run_id from internal.parts where instance is not null group by instance) as stored using (instance)
qualify dense_rank() over (partition by instance, part order by size desc, source, path) = 1;

-- A model's id at its provider, in one spelling. Harnesses differ in a route, a vendor's name, and whether an id has a date.
-- The first snapshot of GPT-4o keeps its date, since it costs more than the later ones.
create or replace macro internal.provider_id(name) as name
    .regexp_replace('^openrouter/', '')
    .regexp_replace('^(grok|xai)/', 'x-ai/')
    .regexp_replace('^mistral/', 'mistralai/')
    .regexp_replace('^gemini/', 'google/')
    .regexp_replace('^(gpt-|o\d)', 'openai/\1')
    .regexp_replace('^claude-', 'anthropic/claude-')
    .regexp_replace('^gemini-', 'google/gemini-')
    .replace('gpt-4o-2024-05-13', 'gpt-4o-20240513')
    .regexp_replace('^(openai/.*)-\d{4}-\d\d-\d\d$', '\1')
    .regexp_replace('^(anthropic/.*?)(-0|-\d{8})?$', '\1');

-- The prices of the models that each run used: those of its own day, or else its bundle's, or else the registry's.
create or replace view internal.run_prices as
with used as (
    select run_id, coalesce(priced_as, model) as model from internal.runs
    union
    select run_id, unnest(role_usage).model from internal.episodes inner join internal.parts using (part_id) where role_usage is not null
    union
    select run_id, coalesce(role_model, priced_as, model) from internal.run_payments
),

recorded as (
    select run_id, unnest(prices, max_depth := 2) from internal.runs
),

-- Another harness names a model as its provider does, such as `openai/gpt-4o`.
logged as (
    select distinct on (run_id, used.model) run_id, used.model, models.* exclude (model)
    from used
    semi join (from internal.runs where suite_id is null and harness is distinct from 'workbench') using (run_id)
    anti join main.models as named on named.model = used.model
    inner join main.models on internal.provider_id(used.model) in (internal.provider_id(models.model_id), internal.provider_id(models.openrouter_id))
    order by report_order, models.model
),

bundled as (
    select run_id, models.* exclude (source)
    from internal.models
    semi join (from internal.source_files where kind = 'models' and path = 'prices.csv') using (source)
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
    select *, 3 as precedence
    from (from used inner join main.models using (model) union all by name from logged)
    where not exists (from internal.source_files where kind = 'models' and problem is not null)
)
order by run_id, model, precedence;

-- What was paid for each episode, and for no episode: what its journal says, or else what was billed, or else what its tokens come to.
-- `role_model` is null for the agent's own model. A cost is null where a price or a count of tokens is not known.
create or replace view internal.spending as
with own as (
    select
        episode_id, run_id, coalesce(priced_as, model) as model,
        num_requests, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, billed_usd, cost_usd,
        if(len(role_usage) > 0, role_usage, null) as role_usage, role_cost_usd
    from internal.counted_episodes
),

uses as (
    select * exclude (role_usage, role_cost_usd) from own
    union all by name
    select episode_id, run_id, '' as role_model, role_cost_usd as cost_usd from own where role_usage is not null and role_cost_usd is not null
    union all by name
    select episode_id, run_id, used.model as role_model, used.*
    from (select episode_id, run_id, unnest(role_usage) as used from own where role_cost_usd is null)
    union all by name
    select
        run_id, coalesce(role_model, priced_as, model) as model, role_model,
        num_requests, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, billed_usd, cost_usd
    from internal.run_payments
)

select uses.* replace (coalesce(cost_usd, billed_usd, internal.cost(uses, prices)) as cost_usd)
from uses
left join internal.run_prices as prices using (run_id, model);

-- With any other model that the episode asked, such as a puzzle's host.
create or replace view internal.episode_costs as
select episode_id, if(count(cost_usd) = count(*), round(fsum(cost_usd), 12), null) as cost_usd
from internal.spending
where episode_id is not null
group by episode_id;

-- A run's recorded usage is preferred to an estimate, and the two are never added together.
create or replace view costs as
with spending as materialized (
    select *, episode_id is not null and role_model is not null as is_role from internal.spending
),

roles as (
    select run_id, if(count(cost_usd) = count(*), round(fsum(cost_usd), 12), null) as cost from spending where is_role group by run_id
),

-- A suite's scripted baselines cost nothing. Another script's environment may ask a model.
runs as (
    select suite, run_id, model, tool_selection, sum(num_episodes)::bigint as num_episodes, coalesce(min(priced_as), model) as priced_as
    from internal.runs
    where not is_scripted or suite_id is null
    group by suite, run_id, model, tool_selection
    union all
    select distinct suite, run_id, model, tool_selection, 0, coalesce(priced_as, model)
    from internal.run_payments
    anti join internal.runs using (run_id)
),

usage as (
    select
        run_id,
        'usage' as basis,
        count(episode_id) as num_costed,
        sum(num_requests) filter (role_model is null)::bigint as num_requests,
        sum(input_tokens) filter (role_model is null)::double as input_tokens,
        sum(output_tokens) filter (role_model is null)::double as output_tokens,
        if(count(billed_usd) = count(*), round(sum(billed_usd), 9), null) as billed_usd,
        sum(cache_read_tokens) filter (role_model is null)::double as cache_read_tokens,
        sum(cache_write_tokens) filter (role_model is null)::double as cache_write_tokens,
        if(count(cost_usd) = count(*), round(fsum(cost_usd), 12), null) as cost,
        round(fsum(cost_usd) filter (episode_id is null), 12) as open_cost,
        case count(billed_usd) when count(*) then 'billed' when 0 then 'prices' else 'mixed' end as price_basis
    from spending
    where not is_role and ((input_tokens is not null and output_tokens is not null) or billed_usd is not null or cost_usd > 0 or (cost_usd is not null and episode_id is null))
    group by run_id
),

-- Two sources may hold copies of one file.
file_traces as (
    select run_id, unnest(first(traces order by source))
    from internal.traces
    inner join internal.source_files using (source)
    inner join internal.parts using (content_id)
    where source_files.kind = 'results' and internal.traces_path(source_files.path) = traces.path
    group by run_id, part_id
),

-- Upstream's estimate: four characters are a token. A step's input is its `llm_input` with our system prompt and tool list, since a
-- trace lacks upstream's, and its output is its `llm_output`. This misses episodes that ended in an exception, and charges a reply
-- once for each of its tool calls.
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
