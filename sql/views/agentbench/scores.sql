create or replace view agentbench.published_scores as
select *, round(internal.agentbench_overall(release, os, db, kg, dcg, ltp, hh, ws, wb), 10) as overall_score
from internal.agentbench_published;

create or replace view agentbench.scores as
with variants as (
    select *, internal.agentbench_class(release, environment, kind) as class, internal.card_totals(environment, result) as cards
    from internal.agentbench_episodes
    cross join (values (false), (true)) as variants (is_without_flagged)
    where is_scored and not (is_without_flagged and is_flagged)
),

metrics as (
    select
        try_id,
        is_without_flagged,
        if((release, environment) = ('v0.2', 'kg') and any_value(layout) <> 'journal', any_value(num_planned), count(*)) as num_scored,
        sum(reward) as reward_sum,
        sum(score) as score_sum,
        case if(release = 'v0.2', environment, 'mean')
            -- Upstream gives a class with no samples 0. A run of ours may only not have reached it yet.
            when 'db' then if(any_value(layout) = 'journal' and count(distinct class) < 3, reward_sum / num_scored, (
                coalesce(avg(reward) filter (class = 'SELECT'), 0)
                + coalesce(avg(reward) filter (class = 'INSERT'), 0)
                + coalesce(avg(reward) filter (class = 'UPDATE'), 0)
            ) / 3)
            when 'dcg' then internal.card_score(sum(cards[1]), sum(cards[2]), sum(cards[3]), sum(cards[4]))
            else score_sum / num_scored
        end as metric
    from variants
    group by try_id, is_without_flagged, release, environment
),

-- A task's trials are averaged first, since they are not independent.
errors as (
    select try_id, sum(size) as num_tasks_scored, sqrt(sum(variance / size)) / count(*) as standard_error
    from (
        select try_id, count(*) as size, coalesce(var_samp(mean), 0) as variance
        from (select try_id, class, sample_index, avg(score) as mean from variants where not is_without_flagged group by all)
        group by try_id, class
    )
    group by all
),

reported as (
    select
        *,
        try_cast(case environment
            when 'os' then overall ->> '$.custom.overall.acc'
            when 'db' then overall ->> '$.custom.overall_cat_accuracy'
            when 'dcg' then coalesce(overall ->> '$.custom.score', overall ->> '$.custom.win_rate')
            when 'hh' then overall ->> '$.custom.overall.success_rate'
            when 'ws' then if(release = 'fc', null, overall ->> '$.custom.reward')
            when 'wb' then overall ->> '$.custom.step_sr'
            else if(environment is null, null, overall ->> '$.custom.main')
        end as double) * if(environment = 'wb', 1, 100) as reported_score
    from internal.agentbench_tries
),

-- Where its own count of the same samples differs from ours, it had other labels than the stored file has.
whole as (
    select metrics.*
    from metrics
    inner join reported using (try_id)
    where not is_without_flagged and not coalesce(
        release = 'v0.2' and environment in ('db', 'kg') and try_cast(overall ->> 'total' as bigint) = num_samples and abs(100 * metric - reported_score) > 0.05,
        false
    )
)

select
    suite, run_id, folder, is_latest, release, layout, agent, task, environment, split,
    round(coalesce(100 * whole.metric, reported_score), 10) as score,
    case when whole.metric is not null then 'samples' when reported_score is not null then 'overall.json' end as basis,
    coalesce(whole.num_scored, 0) as num_scored,
    round(whole.reward_sum, 10) as reward_sum,
    -- Those two metrics are no mean of rewards.
    if(release = 'v0.2' and environment in ('db', 'dcg'), null, round(100 * whole.score_sum / num_planned, 10)) as full_score,
    if(environment = 'db' and split = 'std' and whole.metric is not null and exists (from internal.dataset_flags), round(100 * clean.metric, 10), null) as unflagged_score,
    reported_score,
    num_samples, num_planned, num_unfinished,
    coalesce((details ->> 'num_error_rows')::bigint, 0) as num_error_rows,
    num_lost,
    coalesce((details ->> 'num_torn_lines')::bigint, 0) as num_torn_lines,
    coalesce((details ->> 'num_repeats')::bigint, 0) as num_repeats,
    coalesce((details ->> 'num_unread_traces')::bigint, 0) as num_unread_traces,
    ended_at,
    overall,
    split <> 'std' or lower(task) not in ('os-std', 'dbbench-std', 'kg-std', 'cg-std', 'ltp-std', 'alfworld-std', 'webshop-std', 'm2w-std') as is_variant,
    conditions,
    case when whole.metric is null then coalesce(withheld, if(
        reported_score is null, 'no sample has a reward', 'the stored task file gives another score than its `overall.json`'
    )) end as withheld,
    100 * wilson(least(greatest(score / 100, 0), 1), size, -1.959964) as score_low,
    100 * wilson(least(greatest(score / 100, 0), 1), size, 1.959964) as score_high,
    -- The mean of 600 games against each opponent, on upstream's engine.
    if(environment = 'dcg', 43.5::double, null) as random_score,
    coalesce(num_unlike_mysql, 0) as num_unlike_mysql,
    if(spec ->> '$.settings.sample' is null, null, least(try_cast(spec ->> '$.settings.sample.size' as bigint), try_cast(spec ->> 'num_tasks' as bigint))) as sample_size,
    json_merge_patch(spec::json -> 'settings', coalesce(spec::json -> 'part_settings', '{}'), '{"tools": null}') as settings,
    if(release = 'fc' and environment = 'ws', round(100 * whole.reward_sum / whole.num_scored, 10), null) as mean_reward
from reported
left join whole using (try_id)
left join (from metrics where is_without_flagged) as clean using (try_id)
left join errors using (try_id)
left join (
    select try_id, count(*) as num_unlike_mysql from variants
    where not is_without_flagged and json_array_length(result, '$.unlike_mysql') > 0
    group by all
) using (try_id)
cross join (
    select case
        when whole.metric is not null then internal.effective_size(whole.metric, round(standard_error, 12), num_tasks_scored)
        when reported_score is not null then nullif(num_planned, 0)
    end as size
);

-- The one task set of each environment that counts towards a run's Overall Score, with its weight there.
create or replace view internal.agentbench_overall_parts as
select *, internal.agentbench_formula(suite, release) as formula, internal.agentbench_weight(formula, environment) as weight
from agentbench.scores
where is_latest and (num_samples > 0 or score is not null) and list_contains(internal.agentbench_environments('v0.2'), environment)
    and (suite = 'starter' or (split = 'std' and suite = 'agentbench-' || release))
qualify row_number() over (partition by run_id, environment order by is_variant, num_samples desc, task) = 1;

-- The interval adds up the environments' own by their weights (the method of variance estimates recovery).
create or replace view agentbench.overall as
with agents as (
    select
        suite,
        run_id,
        formula as release,
        agent,
        map(list(environment), list(score)) as scores,
        any_value(unflagged_score) as unflagged_db,
        bool_and(num_samples - num_unfinished = num_planned or basis is not distinct from 'overall.json') as is_complete,
        coalesce(list(environment order by environment) filter (is_variant and suite <> 'starter'), []) as variants,
        bool_or(layout = 'journal') as is_own,
        string_agg(environment || ': ' || conditions, '; ' order by list_position(internal.agentbench_environments('v0.2'), environment)) as conditions,
        sqrt(sum((weight * (score - score_low)) ** 2)) as below,
        sqrt(sum((weight * (score_high - score)) ** 2)) as above
    from internal.agentbench_overall_parts
    group by all
),

wide as (
    select
        *,
        scores['os'] as os, scores['db'] as db, scores['kg'] as kg, scores['dcg'] as dcg,
        scores['ltp'] as ltp, scores['hh'] as hh, scores['ws'] as ws, scores['wb'] as wb,
        list_filter(internal.agentbench_environments(release), lambda name: scores[name] is null) as missing,
        if(variants = [] and (is_complete or not is_own), internal.agentbench_overall(release, os, db, kg, dcg, ltp, hh, ws, wb), null) as overall_score,
        if(overall_score is null, null, internal.agentbench_overall(release, os, unflagged_db, kg, dcg, ltp, hh, ws, wb)) as unflagged_overall_score
    from agents
)

select
    * exclude (scores, unflagged_db, variants, is_own, conditions, below, above),
    -- Our own runs have other prompts than the published ones had.
    if(is_complete and overall_score is not null and not is_own, 1 + (
        select count(*) from internal.agentbench_published as published
        where published.release = wide.release and internal.is_comparable(kind) and published_overall > round(overall_score, 2)
    ), null) as published_rank,
    variants,
    greatest(0, overall_score - below) + 0 * overall_score as overall_low,
    overall_score + above as overall_high,
    is_own,
    conditions
from wide;
