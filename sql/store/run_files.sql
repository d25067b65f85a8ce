-- What a bundle is made of.

-- name: files
select
    content_id, source, path, benchmark, task_set,
    suite_id is not null as has_rule_sets,
    given_suite is not null as is_log,
    regexp_replace(coalesce(folder, if(reader = 'journal', suite || '-' || task_set, reader || '-' || content_id)), '\.\.', '_', 'g') as folder,
    coalesce(if(has_rule_sets, details, null) ->> 'ground_truth_version', suite) as ground_truth_version,
    if(has_rule_sets, spec, null) as sidecar,
    if(has_rule_sets, concat_ws('_', regexp_replace(model, '[/\\]', '-', 'g'), tool_selection, run_timestamp), '') as name
from internal.parts
inner join internal.source_files using (content_id)
where run_id = $1
qualify row_number() over (partition by content_id order by source <> '.', source, part_id) = 1
order by path

-- name: prices
select distinct on (model) model, input_usd_per_mtok, output_usd_per_mtok, cached_read_usd_per_mtok, cache_write_usd_per_mtok
from internal.run_prices
where list_contains(from_json($1, '["varchar"]'), run_id)
order by model

-- name: labels
select if(task_set = suite, run_id, run_id || '/' || task_set) as run, task_id, trial, label, note
from labels
where list_contains(from_json($1, '["varchar"]'), run_id)
order by all
