-- docs/concepts/statistics.md gives the formulas and their source.

-- The 0.975 quantile of Student's t: a table, then the Cornish-Fisher series, both good to 1e-6.
create or replace macro student_t_975(freedom) as case
    when freedom > 30 then 1.959963985 + (2.372271230 + (2.822498616 + (2.555849680 + 1.589534 / freedom) / freedom) / freedom) / freedom
    when freedom > 0 then ([
        12.7062047, 4.3026527, 3.1824463, 2.7764451, 2.5705818, 2.4469119, 2.3646243, 2.3060041,
        2.2621572, 2.2281389, 2.2009852, 2.1788128, 2.1603687, 2.1447867, 2.1314495, 2.1199053,
        2.1098156, 2.1009220, 2.0930241, 2.0859634, 2.0796138, 2.0738731, 2.0686576, 2.0638986,
        2.0595386, 2.0555294, 2.0518305, 2.0484071, 2.0452296, 2.0422725
    ]::double[])[freedom]
end;

-- The two-sided p-value of t. For whole degrees of freedom the distribution is a finite series.
create or replace macro student_p(t, freedom) as if(t is null or freedom < 1, null, greatest(
    0,
    1 - freedom % 2 * 2 / pi() * atan(abs(t) / sqrt(freedom)) - abs(t) / sqrt(freedom + t * t) * coalesce(list_sum(list_transform(
        range(freedom % 2, freedom - 1, 2),
        lambda j: exp(lgamma(j / 2 + 0.5) - lgamma(j / 2 + 1)) / sqrt(pi()) * pow(freedom / (freedom + t * t), j / 2)
    )), 0)
));

-- One end of a Wilson interval: the lower for a negative quantile, the upper for a positive one.
create or replace macro wilson(p, n, quantile) as round(
    (p + quantile ** 2 / (2 * n) + quantile * sqrt(p * (1 - p) / n + quantile ** 2 / (4 * n * n))) / (1 + quantile ** 2 / n),
    12
) + 0;

-- An aggregate over clusters, each with its size and the sum of its scores less the mean.
create or replace macro internal.clustered_error(residual, size) as
    round(sqrt(count(*) / nullif(count(*) - 1, 0) * sum(residual ** 2)) / sum(size), 12);

-- How many independent tasks would say as much.
create or replace macro internal.effective_size(p, standard_error, n) as
    if(standard_error = 0, n, least(n, p * (1 - p) / standard_error ** 2));

create or replace macro internal.log_choose(n, k) as lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1);

-- The chance that k of a task's trials, drawn without replacement, all pass.
create or replace macro pass_hat_k(passes, trials, k) as case
    when trials < k then null
    when passes < k then 0
    else round(exp(internal.log_choose(passes, k) - internal.log_choose(trials, k)), 12)
end;

create or replace macro pass_at_k(passes, trials, k) as 1 - pass_hat_k(trials - passes, trials, k);

create or replace macro mcnemar_p(only_a, only_b) as least(1, 2 * list_sum(list_transform(
    range(least(only_a, only_b)::bigint + 1),
    lambda k: exp(internal.log_choose(only_a + only_b, k) - (only_a + only_b) * ln(2))
)));

-- A list of p-values adjusted by Holm's method, in the same order. A null is no test.
create or replace macro holm(p_values) as list_transform(p_values, lambda own: if(own is null, null, least(1, list_max(
    list_transform(
        list_filter(list_sort(p_values), lambda p: p <= own),
        lambda p, place: p * (list_count(p_values) - place + 1)
    )
))));

-- The mean of `score` in a table with a row for each task and its `template`. A task with a null score is left out.
-- Scores that all lie from 0 to 1 are taken for rates, and get Wilson's interval. Any others get Student's.
-- `is_difference` asks for Student's regardless, since differences that all favor one run look just like rates.
create or replace macro clustered_mean(table_name, is_difference := false) as table
with scored_tasks as (
    select
        template,
        -- A task with no template is a cluster of its own.
        if(template is null, row_number() over (), null) as lone_task,
        score::double as score,
        avg(score::double) over () as mean
    from query_table(table_name)
    where score is not null
),

overall as (
    select
        count(*) as num_tasks,
        any_value(mean) as mean,
        avg((score - scored_tasks.mean) ** 2) as score_variance,
        bool_and(score between 0 and 1) and not is_difference as is_rate,
        -- A difference of two rates cannot pass -1 or 1, and so nor can its interval.
        if(bool_and(score between -1 and 1), 1, 'infinity'::double) as bound
    from scored_tasks
),

clusters as (
    select count(*) as size, sum(score - mean) as residual from scored_tasks group by template, lone_task
),

spread as (
    select
        count(*) as num_templates,
        internal.clustered_error(residual, size) as standard_error,
        student_t_975(count(*) - 1) as t,
        t * nullif(standard_error, 0) as margin
    from clusters
)

select
    num_tasks,
    num_templates,
    mean,
    standard_error,
    t,
    case
        when is_rate then internal.effective_size(mean, standard_error, num_tasks)
        when standard_error = 0 then num_tasks
        else least(num_tasks, score_variance / standard_error ** 2)
    end as effective_size,
    case
        when is_rate then wilson(mean, effective_size, -t)
        when margin is not null then greatest(-bound, mean - margin)
    end as low,
    case
        when is_rate then wilson(mean, effective_size, t)
        when margin is not null then least(bound, mean + margin)
    end as high
from overall
cross join spread;
