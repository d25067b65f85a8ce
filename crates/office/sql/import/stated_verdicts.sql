-- Where the verdicts in the JSON list $2, which the source $1 states, differ from ours.
with stated as (
    select unnest(from_json($2, '[{
        "path": "varchar", "row": "bigint", "correct": "boolean", "unwanted_side_effects": "boolean",
        "task": "varchar", "task_id": "varchar", "trial": "integer"
    }]'), max_depth := 2)
),

ours as (
    -- A row names its task by its text, or else by its id.
    select path, model, task_id, unnest([request, task_id]) as task, trial, correct, unwanted_side_effects
    from internal.source_files
    inner join internal.results_files on content_id = part_id
    inner join internal.episodes using (part_id)
    inner join internal.tasks using (task_key)
    inner join internal.verdicts using (episode_id)
    where source = $1 and rules = '2026'
)

select count(*) as num_differing, arg_min(format('row {}, `{}` on `{}`', "row", model, ours.task_id), "row") as first
from stated
inner join ours
    on coalesce(stated.path = ours.path, true) and stated.trial = ours.trial
    and if(stated.task = '', stated.task_id, stated.task) = ours.task
where stated.correct <> ours.correct or stated.unwanted_side_effects <> ours.unwanted_side_effects
having count(*) > 0
