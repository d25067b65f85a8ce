-- A stored suite may have been renamed, so its tasks take its name afresh.
update internal.tasks
set benchmark = 'workbench', suite = suites.suite, task_set = suites.suite, cluster = coalesce(base_template, task_id)
from internal.suites
where tasks.suite_id = suites.suite_id and tasks.suite is distinct from suites.suite;

-- Gives each results file its suite's name and rule set, its path, its group and its run.
with listed as (
    select source, unnest(names) as path, true as is_listed
    from internal.source_files
    where kind = 'summary'
),

located as (
    select
        content_id as part_id,
        -- Of several copies, one that a summary lists is named, or else one inside a workspace.
        first(path order by is_listed, contains(path, '#'), not starts_with(path, 'data/'), source, path) as results_file,
        bool_or(is_listed) as is_listed
    from internal.source_files
    left join listed using (source, path)
    where kind = 'results'
    group by content_id
),

ranked as (
    select * from internal.ranked_files(null::varchar)
),

run_names as (
    select distinct
        suite_id,
        model,
        tool_selection,
        recency,
        suite,
        concat_ws('/', suite, model, tool_selection, coalesce(run_key, latest)) as name
    from ranked
    inner join internal.suites using (suite_id)
),

-- Two sources can have different files of one name.
run_ids as (
    select *, name || coalesce('~' || nullif(row_number() over (partition by name order by recency desc), 1), '') as id
    from run_names
)

update internal.parts as files
set
    suite = run_ids.suite,
    task_set = run_ids.suite,
    scorer = default_rules,
    folder = files.domain,
    -- Few have any, and the search spares parsing the others.
    conditions = if(contains(files.spec, '"conditions":["'), array_to_string(files.spec ->> '$.conditions[*]', '; '), null),
    results_file = located.results_file,
    run_group = case
        when located.is_listed then 'revisited_2026'
        when files.split_from = 'items' then coalesce(files.spec ->> 'run_group', 'other')
        when files.spec is null then 'original_2024'
        else 'other'
    end,
    run_id = run_ids.id,
    recency = run_ids.recency
from ranked
inner join located using (part_id)
inner join run_ids using (suite_id, model, tool_selection, recency)
inner join internal.suite_rules using (suite)
where files.part_id = ranked.part_id;
