-- Each row of `internal.runs` with its score under the scorer `asked`, on some domains or on all if the list is empty.
-- A run that tried only a part of its task set has a score only if that part is a fair sample.
create or replace macro internal.scored_runs(asked, domains) as table
with answered as materialized (
    from internal.task_means(asked) where len(domains) = 0 or list_contains(domains, domain)
),

sizes as (
    select
        run_id, task_set, sample_task_ids, num_scored, num_side_effects, coalesce(num_in_domains * num_trials, num_planned) as num_wanted,
        is_all_tried or num_scored = num_wanted as is_covered
    from internal.runs
    inner join (
        select run_id, task_set, sum(num_episodes)::bigint as num_scored, sum(num_harmful)::bigint as num_side_effects from answered group by all
    ) using (run_id, task_set)
    left join (
        select suite_id, count(*) as num_in_domains from internal.tasks where list_contains(domains, domain) group by suite_id
    ) using (suite_id)
),

fair_tasks as (
    select run_id, task_set, task_id from answered semi join (from sizes where is_covered) using (run_id, task_set)
    union all
    select run_id, task_set, unnest(sample_task_ids) from sizes where not is_covered and len(domains) = 0
),

clusters as (
    select
        run_id,
        task_set,
        count(*) as size,
        fsum(score) as total,
        total - size * sum(total) over run / sum(size) over run as residual,
        bool_and(score between 0 and 1) as is_rate,
        sum(num_harmful) as num_harmful,
        sum(num_episodes) as num_episodes,
        sum(num_harmful / num_episodes) as harm,
        harm - size * sum(harm) over run / sum(size) over run as harm_residual
    from answered
    semi join fair_tasks using (run_id, task_set, task_id)
    group by run_id, task_set, cluster
    window run as (partition by run_id, task_set)
),

means as (
    select
        run_id,
        task_set,
        fsum(total) / sum(size) as mean,
        sum(num_harmful) / sum(num_episodes) as harm_rate,
        internal.clustered_error(residual, size) as standard_error,
        student_t_975(count(*) - 1) as t,
        -- Scores that all lie from 0 to 1 are taken for rates, and get Wilson's interval. Any others get Student's.
        if(bool_and(is_rate) and run_id not in (from internal.scaled_runs(asked)), internal.effective_size(mean, standard_error, sum(size)), null) as worth,
        internal.effective_size(harm_rate, internal.clustered_error(harm_residual, size), sum(size)) as harm_worth
    from clusters
    group by run_id, task_set
)

select
    runs.* replace (coalesce(num_wanted, num_planned) as num_planned),
    coalesce(metrics.num_scored, sizes.num_scored, 0) as num_scored,
    num_side_effects,
    harm_rate,
    wilson(harm_rate, harm_worth, -t) as harm_low,
    wilson(harm_rate, harm_worth, t) as harm_high,
    coalesce(is_reported, false) as is_reported,
    metrics.run_id is not null as has_own_metric,
    unnest(case
        when metrics.run_id is not null then {'score': metrics.score, 'score_low': score_low, 'score_high': score_high}
        when worth is not null then (mean, wilson(mean, worth, -t), wilson(mean, worth, t))
        else (mean, mean - t * nullif(standard_error, 0), mean + t * nullif(standard_error, 0))
    end)
from internal.runs
left join sizes using (run_id, task_set)
left join means using (run_id, task_set)
left join internal.run_metrics as metrics
    on metrics.run_id = runs.run_id and metrics.task_set = runs.task_set and coalesce(metrics.scorer = internal.scorer_of(runs, asked), true)
where len(domains) = 0 or sizes.num_scored > 0;

create or replace macro internal.unranked_scores(asked) as table
with spent as (
    select run_id, task_set, if(count(priced.cost_usd) = count(*), round(fsum(priced.cost_usd), 12), null) as cost_usd
    from internal.counted_episodes
    inner join internal.episode_costs as priced using (episode_id)
    group by run_id, task_set
)

select benchmark, suite, task_set, run_id, model, score, score_low, score_high, harm_rate, num_scored as num_episodes, num_planned, cost_usd
from internal.scored_runs(asked, []::varchar[])
left join spent using (run_id, task_set);

create or replace macro internal.run_scores_under(asked) as table
select scores.* exclude (cost_usd), rank_best, rank_worst, cost_usd
from internal.unranked_scores(asked) as scores
left join internal.ranks('internal.leaderboard_entrants', asked, []::varchar[]) using (run_id, task_set);

create or replace view run_scores as
select * from internal.run_scores_under(null);

-- The runs with these ids, ranked among themselves. As in a comparison of two, they may be scripted, and may differ in their prompts.
create or replace macro internal.ranked_runs(run_ids, asked) as table
with named as (
    select
        run_id,
        task_set,
        nullif(array_to_string(list_filter(
            list_concat(string_split(conditions, '; '), [nullif(scope, 'all'), 'the failures of ' || failures_of, 'scored by ' || scored_by]),
            lambda it: not starts_with(it, 'prompts ')
        ), '; '), '') as set_apart_by
    from internal.runs
    left join internal.unlike_scorers(asked) using (run_id, task_set)
    where list_has_any(run_ids, [run_id, run_id || '/' || task_set])
),

entrants as (
    select run_id, task_set, hash(field, set_apart_by) as field from internal.rankable_runs inner join named using (run_id, task_set)
)

select
    suite, task_set, run_id, model, is_scripted, score, score_low, score_high, harm_rate, num_scored as num_episodes, num_planned,
    rank_best, rank_worst, set_apart_by as conditions
from internal.scored_runs(asked, []::varchar[])
inner join named using (run_id, task_set)
left join internal.ranks('entrants', asked, []::varchar[]) using (run_id, task_set)
order by task_set, set_apart_by nulls first, score desc, run_id;

create or replace macro rank_runs(run_names, rule_set := null) as table
select * from internal.ranked_runs((select found_ids from internal.find_comparable_runs(run_names, rule_set)), rule_set);
