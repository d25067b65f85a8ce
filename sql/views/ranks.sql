-- The best and the worst place that each run could have, given paired tests of every two. docs/concepts/statistics.md has the method.

-- The rows of `internal.runs` that have a score, each with its `field`: what the runs that it can be ranked with share.
-- A caller adds the conditions to that, since `compare` allows for different prompts and a leaderboard does not.
create or replace view internal.rankable_runs as
select
    run.run_id, run.task_set, conditions, is_scripted, scope, failures_of,
    suite_id is null and harness is not distinct from 'workbench' as has_our_prompts,
    hash(suite, run.task_set, scope, failures_of) as field
from internal.runs as run
left join internal.run_metrics as metrics
    on metrics.run_id = run.run_id and metrics.task_set = run.task_set and coalesce(metrics.scorer = run.scorer, true)
where scope is not null and if(metrics.run_id is null, is_all_tried or sample_task_ids is not null, metrics.score is not null);

create or replace view internal.leaderboard_entrants as
select run_id, task_set, scope, failures_of, hash(field, conditions, has_our_prompts) as field
from internal.rankable_runs
where not is_scripted;

-- Where fewer than ten clusters differ, or all differ alike, the t test is not to be trusted. This is then the sign-flip test's p-value
-- if they all favor one run, and 1 if they do not. Otherwise it is 0.
create or replace macro internal.few_signs_p(totals_a, totals_b, are_alike) as list_transform(
    [list_filter(list_transform(totals_a, lambda total, place: total - totals_b[place]), lambda step: step <> 0)],
    lambda steps: case when len(steps) >= 10 and not are_alike then 0 when list_min(steps) > 0 then 2 * 0.5 ** len(steps) else 1 end
)[1];

-- `entrants` names a table of `run_id`, `task_set` and `field`. They are ranked on some domains, or on all if the list is empty.
create or replace macro internal.ranks(entrants, asked, domains) as table
with players as materialized (
    select
        run.run_id, run.task_set, hash(field, scored_by) as field, metrics.score as own_score,
        if(is_whole or len(domains) > 0, null, sample_task_ids) as only_tasks,
        internal.is_foreign(run) as is_foreign,
        internal.scorer_of(run, asked) as scorer,
        row_number() over () as player
    from query_table(entrants)
    inner join internal.runs as run using (run_id, task_set)
    left join internal.unlike_scorers(asked) using (run_id, task_set)
    left join internal.run_metrics as metrics
        on metrics.run_id = run.run_id and metrics.task_set = run.task_set and coalesce(metrics.scorer = internal.scorer_of(run, asked), true)
),

-- Millions of episodes are grouped faster by numbers than by names, so this does not go through `task_means`.
answers as materialized (
    select
        field, player, task, avg(score) as score, count(score) as num_trials,
        min(named_cluster) as named_cluster,
        min(if(is_foreign, request, null)) as request,
        min(if(is_foreign, checksum, null)) as checksum
    from players
    inner join (select part_id, run_id, task_set from internal.parts where is_passed_over is not true) using (run_id, task_set)
    inner join internal.episodes using (part_id)
    inner join (
        select
            task_key, task_id, hash(task_id) as task,
            if(cluster <> task_id, hash(cluster), null) as named_cluster,
            if(request is null, null, hash(request)) as request,
            if(checksum is null, null, hash(checksum)) as checksum
        from internal.tasks
        where internal.is_among(domains, domain)
    ) using (task_key)
    anti join internal.repeated_episodes using (episode_id)
    -- As an inner join, DuckDB may join every run to every score by the scorer alone.
    left join internal.scores using (episode_id, scorer)
    where only_tasks is null or list_contains(only_tasks, task_id)
    group by field, player, task
    having num_trials > 0
),

-- Most runs of a field have the very same tasks. Each run is summed once for each such list of tasks, and not once for each rival.
task_lists as materialized (
    select player, sum(hash(field, task, named_cluster, request, checksum)) as task_list, avg(score) as mean from answers group by player
),

listed_tasks as (
    select field, task_list, task, named_cluster, request, checksum
    from answers
    inner join (select min(player) as player, task_list from task_lists group by task_list) using (player)
),

clusters as (
    select
        player, listed.task_list as rival_list,
        coalesce(least(answers.named_cluster, listed.named_cluster), task) as cluster,
        count(*) as size, round(sum(score), 9) as total, sum(num_trials) as num_episodes, sum(greatest(0, score * (1 - score))) as unsteadiness
    from answers
    inner join listed_tasks as listed using (field, task)
    where not internal.is_other_task(answers.request, answers.checksum, listed.request, listed.checksum)
    group by all
),

-- A run on the tasks that it shares with one list. A test of two runs needs only these sums, and the distance between their `totals`.
sides as materialized (
    select
        player, task_list, rival_list, coalesce(players.own_score, mean) as shown_score,
        list_sort(list((cluster, total))).list_transform(lambda it: it[2]) as totals,
        count(*) as num_clusters, sum(size)::double as num_tasks, sum(size * size)::double as size_squares,
        sum(total) as score_sum, sum(total * size) as sized_sum,
        sum(num_episodes) / sum(size) as trials, sum(unsteadiness) as unsteadiness
    from clusters
    inner join task_lists using (player)
    inner join players using (player)
    group by all
),

gaps as (
    select
        a.player as better, b.player as worse, a.num_clusters - 1 as freedom,
        a.score_sum - b.score_sum as gap,
        list_distance(a.totals, b.totals) ** 2 as squares,
        squares - 2 * gap / a.num_tasks * (a.sized_sum - b.sized_sum) + (gap / a.num_tasks) ** 2 * a.size_squares as residual_squares,
        residual_squares < 1e-9 * squares as are_alike,
        -- With unequal trials, the gap must stand out from the variance of the pooled trials too.
        greatest(
            residual_squares * a.num_clusters / freedom,
            if(a.trials = b.trials, 0, ((a.trials + b.trials) * (a.unsteadiness / b.trials + b.unsteadiness / a.trials) + squares) / (a.trials + b.trials - 1)),
            1e-12 * squares,
            1e-18
        ) as variance,
        -- Rounded down, so that a million pairs need only a few thousand p-values.
        floor(1000 * least(gap / sqrt(variance), 100)) / 1000 as t,
        -- At least `gap² / squares` clusters differ, which mostly spares a look at each.
        case when t > 1.96 and (gap * gap < 10 * squares or are_alike)
            then internal.few_signs_p(a.totals, b.totals, are_alike)
        end as sign_p
    from sides as a
    inner join sides as b on a.task_list = b.rival_list and a.rival_list = b.task_list
    -- The score beside a rank may be of more tasks than the two share, or a benchmark's own metric. A rank must never contradict it.
    where a.score_sum > b.score_sum and a.num_clusters > 1 and a.shown_score > b.shown_score
),

candidates as materialized (
    select better, worse, t, freedom, sign_p from gaps where t > 1.96
),

-- Holm's method over all pairs of a field. Those that are no candidates would come last, and so only add to the number.
wins as (
    select better, worse
    from (
        select better, worse, field, greatest(t_p, sign_p) as p, p * (num_pairs - rank() over (partition by field order by p) + 1) as adjusted
        from candidates
        inner join (select t, freedom, student_p(t, freedom) as t_p from (select distinct t, freedom from candidates)) using (t, freedom)
        inner join (
            select player as better, field, count(*) over (partition by field) as size, size * (size - 1) / 2 as num_pairs from players
        ) using (better)
    )
    qualify max(adjusted) over (partition by field order by p) < 0.05
),

places as (
    select player, sum(is_loss) as num_losses, sum(1 - is_loss) as num_wins
    from (select unnest([better, worse]) as player, unnest([0, 1]) as is_loss from wins)
    group by player
)

select
    run_id,
    task_set,
    1 + coalesce(num_losses, 0)::bigint as rank_best,
    count(*) over (partition by field) - coalesce(num_wins, 0)::bigint as rank_worst
from players
semi join task_lists using (player)
left join places using (player);
