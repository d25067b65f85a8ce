-- The results files of suite $1 that are still held, with their episodes.
select
    holdings.source,
    holdings.path,
    files.model,
    files.tool_selection,
    files.run_timestamp,
    files.ground_truth_version,
    files.sidecar,
    files.is_scripted,
    files.domain,
    list(
        {'task': tasks.task, 'actions': actions, 'error': error, 'final_answer': final_answer}
        order by episode_id
    ) as episodes
from internal.results_files as files
inner join internal.holdings on files.file_id = holdings.content_id
inner join internal.episodes using (file_id)
inner join internal.tasks using (key_id)
where files.suite_id = $1 and holdings.problem is null
group by all
order by holdings.source, holdings.path
