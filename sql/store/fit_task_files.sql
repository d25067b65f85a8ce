-- Finds the stored task file that each imported set was run on. Its transcripts must show that file's questions.
with sets as (
    select *, internal.bench_split(suite, task) as split from internal.bench_sets where layout <> 'journal'
),

-- Only v0.2's database and graph tasks are graded by their file, so only those look beyond their own name.
candidates as (
    select sets.file_id, agent, task, environment, files as task_file, (files.release = sets.release, files.split = sets.split, files.file_id) as closeness,
        sets.release = 'v0.2' and environment in ('db', 'kg') as is_graded
    from sets
    inner join (select distinct environment, {'file_id': file_id, 'release': release, 'split': split} as files from internal.bench_tasks) using (environment)
    where is_graded or (files.release, files.split) = (sets.release, sets.split)
),

shown as (
    select
        file_id, agent, task, sample_index, result ->> 'type' as kind,
        internal.letters(array_to_string([message.content for message in messages if message.role = 'user'], ' ')) as text
    from internal.bench_samples
    semi join (from candidates where is_graded) using (file_id, agent, task)
    where json_type(result) = 'OBJECT' and status not in ('task error', 'unknown')
),

-- Transcripts that are all the same hold no questions.
telling as (
    select *, text <> '' and (count(distinct text) over of_set > 1 or count(*) over of_set = 1) as has_question
    from shown
    window of_set as (partition by file_id, agent, task)
),

checked as (
    select
        candidates.*,
        count(*) filter (has_question) as num_questions,
        count(*) filter (
            telling.sample_index is not null
            and (tasks.question is null or telling.kind <> tasks.kind or (has_question and not contains(text, internal.letters(tasks.question))))
        ) as num_misfits
    from candidates
    left join telling using (file_id, agent, task)
    left join internal.bench_tasks as tasks
        on tasks.file_id = task_file.file_id and tasks.release = task_file.release and tasks.split = task_file.split
        and tasks.sample_index = telling.sample_index
    group by all
),

best as (
    select
        file_id, agent, task,
        arg_max(task_file, closeness) filter (num_misfits = 0 and (num_questions > 0 or (closeness[1] and closeness[2]))) as task_file,
        bool_or(closeness[2]) as has_namesake
    from checked
    group by all
)

update internal.bench_sets
set task_file = best.task_file, has_other_tasks = best.task_file is null and coalesce(has_namesake, false)
from sets
left join best using (file_id, agent, task)
where bench_sets.file_id = sets.file_id and bench_sets.agent = sets.agent and bench_sets.task = sets.task
