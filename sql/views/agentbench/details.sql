-- Upstream's sub-metrics, under its names. A sample with no result counts as 0, but in Database, which leaves it out.
create or replace view agentbench.metrics as
with parts as (
    select
        suite, run_id, folder, is_latest, agent, task, environment,
        unnest(case environment
            when 'db' then list_distinct([
                {'metric': if(kind in ('INSERT', 'UPDATE', 'DELETE'), kind, 'SELECT') || '_accuracy', 'part': reward, 'whole': 1.0::double},
                (kind || '_accuracy', reward, 1)
            ])
            when 'kg' then [
                ('F1', if(layout = 'journal', coalesce(try_cast(result ->> 'f1' as double), 0), if(release = 'fc', null, reward)), 1),
                ('EM', if(release = 'fc', reward, (reward = 1)::double), 1),
                ('executability', if(release = 'fc' and layout <> 'journal', null, coalesce(len(internal.predicted_entities(result)) > 0, false)::double), 1)
            ]
            when 'dcg' then [('win_rate', cards[1], cards[2]), ('damage_rate', cards[3], 1600 * cards[4])]
            when 'ltp' then [
                (name[1], coalesce(try_cast(result ->> name[2] as double), 0), 1)
                for name in [['GP', 'progress'], ['SGA', 'accuracy'], ['QR', 'relevance'], ['RE', 'efficiency']]
            ]
            when 'wb' then [
                ('element_acc', try_cast(result ->> 'element_acc' as double), 1),
                ('action_f1', try_cast(result ->> 'action_f1' as double), 1),
                ('step_sr', reward, 1)
            ]
        end::struct(metric varchar, part double, whole double)[], max_depth := 2)
    from (select *, internal.card_totals(environment, result) as cards from internal.agentbench_episodes)
    where is_scored or (environment = 'kg' and withheld is null and labels is not null)
)

select suite, run_id, folder, is_latest, agent, task, environment, metric, round(100 * sum(part) / nullif(sum(whole), 0), 10) as score, count(*) as num_scored
from parts
where metric is not null and part is not null
group by all
union all
-- Other people's browsing outputs lack the targets.
select suite, run_id, folder, is_latest, agent, task, environment, metric, try_cast(overall ->> ('$.custom.' || metric) as double) as score, num_samples
from internal.agentbench_tries
cross join (values ('element_acc'), ('action_f1'), ('step_sr')) as names (metric)
where environment = 'wb' and layout <> 'journal' and score is not null;

-- Where no task file says what was asked, the transcript does. Worked examples come first, so it is the last that is found.
create or replace macro internal.request_in(messages) as coalesce(
    list_filter([
        trim(regexp_extract(message.content, '(?s)(?:Instruction: *\[SEP\]|Your task is to:|My problem is:|A new question:)\s*(.*?)(?:\[SEP\]|AVAILABLE ACTIONS|$)', 1))
        for message in messages if message.role = 'user'
    ], lambda found: found <> '')[-1],
    [message.content for message in messages if message.role = 'user'][1]
);

create or replace view agentbench.unlike_mysql as
select suite, run_id, agent, task_id, trial, reward, unnest(from_json(result -> 'unlike_mysql', '["varchar"]')) as detail
from internal.agentbench_episodes
where environment = 'db' and layout = 'journal';

create or replace view agentbench.flawed_tasks as
with known (releases, environment, task, indices, flaw) as (
    values
    (['v0.2', 'fc'], 'kg', 'kg-std', [54, 88, 116], 'An entity has an id that starts with `g.`, which the tools do not take.'),
    (['v0.2', 'fc'], 'kg', 'kg-std', [41, 73], 'Its solution starts from a class, which the tools cannot do.'),
    (['v0.2'], 'kg', 'kg-dev', [17], 'Its solution starts from a class, which the tools cannot do.'),
    (['v0.2', 'fc'], 'kg', 'kg-std', [7, 9, 38, 126, 143], 'Its solution intersects two types, which the tools refuse.'),
    (['v0.2'], 'kg', 'kg-dev', [14], 'Its solution intersects two types, which the tools refuse.'),
    (['v0.2', 'fc'], 'kg', 'kg-std', [22, 50, 62], 'Its solution needs an attribute that is never listed.'),
    (['v0.2', 'fc'], 'kg', 'kg-std', [107, 148], 'Its answer is the entity that it starts from.'),
    (['v0.2'], 'kg', 'kg-std', [14, 15, 48, 76, 78, 94, 119, 128, 142], 'The name of an entity cannot be written in a call.'),
    (['v0.2'], 'kg', 'kg-dev', [11, 12, 15], 'The name of an entity cannot be written in a call.'),
    (['fc'], 'hh', 'alfworld-std', [100, 101, 105], 'The game cannot be won.'),
    (['v0.2'], 'ltp', 'ltp-std', [27], 'Five of its eleven keys are blank lines, which no question can hit.')
)

select 'agentbench-' || release as suite, environment, task, task || '-' || index as task_id, flaw
from known, unnest(releases) as releases (release), unnest(indices) as indices (index)
union all
select distinct 'agentbench-' || release, 'db', 'dbbench-std', 'dbbench-std-' || sample_index, 'Its label is wrong.'
from internal.dataset_flags, (values ('v0.2'), ('fc')) as releases (release);

-- A row for each environment of a suite, from episodes that were played with no skill, and given as a JSON list.
create or replace macro agentbench.floors_of(suite_name, episodes) as table
with played as (
    select unnest(from_json(episodes, '[{
        "environment": "varchar", "release": "varchar", "task_set": "varchar", "obstacle": "varchar",
        "is_random": "boolean", "kind": "varchar", "reward": "double"
    }]'), max_depth := 2)
),

classes as (
    select environment, release, task_set, is_random, max(obstacle) as obstacle, count(reward) as size, 100 * avg(internal.agentbench_score(release, environment, reward)) as score
    from played
    group by environment, release, task_set, is_random, internal.agentbench_class(release, environment, kind)
),

floors as (
    select
        environment,
        internal.agentbench_formula(suite_name, release) as formula,
        task_set,
        max(obstacle) as withheld,
        sum(size) filter (not is_random)::bigint as num_tasks,
        if(withheld is null, round(avg(score) filter (not is_random), 10), null) as idle_score,
        if(withheld is null, round(avg(score) filter (is_random), 10), null) as random_score,
        greatest(idle_score, random_score) as floor_score
    from classes
    group by environment, release, task_set
)

select
    suite_name as suite,
    * exclude (formula),
    if(count(floor_score) over () = len(internal.agentbench_environments(formula)), sum(internal.agentbench_weight(formula, environment) * floor_score) over (), null) as overall_score,
    coalesce((
        select list(task_id || ': ' || flaw order by len(task_id), task_id)
        from agentbench.flawed_tasks
        where task = task_set and suite = if(suite_name in ('agentbench-v0.2', 'starter'), suite_name, 'agentbench-fc')
    ), []) as flawed_tasks
from floors
order by list_position(internal.agentbench_environments('v0.2'), environment);
