-- The results files of suite $1 that are still held, with their episodes.
select
    holdings.source,
    holdings.path,
    files.domain,
    any_value(files) as header,
    any_value({'cut_from': cut_from, 'unit': unit}) as part,
    list(struct_insert(episodes, task := tasks.task) order by episode_id) as episodes
from internal.results_files as files
inner join internal.holdings on files.file_id = holdings.content_id
inner join internal.episodes using (file_id)
inner join internal.tasks using (key_id)
where files.suite_id = $1 and holdings.problem is null
group by all
order by holdings.source, holdings.path
