-- Short statements on WorkBench's files.

-- name: drop_rule_set
delete from internal.rule_sets where rules = $1

-- name: drop_empty_file
delete from internal.empty_files where source = $1 and path = $2

-- name: drop_traces
delete from internal.traces where source = $1 and path = $2

-- name: drop_verdicts
delete from internal.scores where scorer = $1 and is_verdict

-- name: disown_rule_set
-- Another workspace's rule set of the same name is read again when that one is next used.
delete from internal.source_files where kind = 'rules' and path = $2 and source <> $1

-- name: set_content
update internal.source_files set content_id = $3 where source = $1 and path = $2

-- name: retry_problems
-- A new suite may be the one that some workspace's results were waiting for.
update internal.source_files set fingerprint = '' where kind = 'results' and problem is not null

-- name: known_files
select part_id, suite_id, domain, content_hash, requests_hash from internal.results_files

-- name: episodes
select
    request as task, actions as function_calls, error,
    if(messages is null, to_json({'output': final_answer}), to_json({'output': final_answer, 'messages': messages}))::varchar as full_response,
    trial, input_tokens, output_tokens
from internal.episodes
inner join internal.tasks using (task_key)
where part_id = $1
order by episode_id

-- name: of_suite
-- The results files of suite $1 that a source still has, with their episodes.
select
    source_files.source,
    source_files.path,
    files.domain,
    any_value(files) as header,
    any_value({'split_from': split_from, 'parent_file_hash': parent_file_hash}) as split,
    list(struct_insert(episodes, task := request) order by episode_id) as episodes
from internal.results_files as files
inner join internal.source_files on files.part_id = source_files.content_id
inner join internal.episodes using (part_id)
inner join internal.tasks using (task_key)
where files.suite_id = $1 and source_files.problem is null
group by all
order by source_files.source, source_files.path
