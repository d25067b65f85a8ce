-- What a bundle is made of.

-- name: files
select file_id, source, path, * exclude (file_id, source, path, run_id)
from (
    select
        run_id, file_id, false as is_agentbench, domain as folder, ground_truth_version, sidecar,
        concat_ws('_', regexp_replace(model, '[/\\]', '-', 'g'), tool_selection, run_timestamp) as name
    from internal.results_files
    union all
    -- An output folder's agent and task set are told by its path.
    select distinct on (file_id)
        run_id, file_id, true,
        regexp_replace(
            if(layout = 'journal', suite || '-' || task, concat_ws(
                '/',
                -- What tells this run from the agent's others.
                nullif(run_id[len(suite || agent) + 3:], ''),
                if(layout = 'agentrl', folder, concat_ws('/', folder, agent, task))
            )),
            '\.\.', '_', 'g'
        ),
        suite, null, ''
    from internal.bench_sets
    where run_id = $1
)
inner join (select content_id as file_id, source, path from internal.holdings) using (file_id)
where run_id = $1
qualify row_number() over (partition by file_id order by source <> '.', source) = 1
order by path

-- name: episodes
select task, actions as function_calls, error, to_json({'output': final_answer})::varchar as full_response, trial, input_tokens, output_tokens
from internal.episodes
inner join internal.tasks using (key_id)
where file_id = $1
order by episode_id

-- name: prices
select distinct on (model) model, input_usd_per_mtok, output_usd_per_mtok, cached_read_usd_per_mtok, cache_write_usd_per_mtok
from internal.run_prices
where list_contains(from_json($1, '["varchar"]'), run_id)
order by model
