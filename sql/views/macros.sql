-- A selection is what a command's flags chose, as JSON. An empty list in it means all.
create or replace macro internal.chosen(selection, flag) as
    from_json(json_extract(selection, flag), '["varchar"]');

create or replace macro internal.allows(selection, flag, name) as
    len(internal.chosen(selection, flag)) = 0 or list_contains(internal.chosen(selection, flag), name);

-- The one way in which commands choose runs.
create or replace macro internal.is_chosen(selection, model, tool_selection, run_id) as
    internal.allows(selection, 'models', model)
    and internal.allows(selection, 'run_ids', run_id)
    and tool_selection is not distinct from coalesce(selection ->> 'tool_selection', tool_selection);

-- Whether a name is in a list. An empty list means all.
create or replace macro internal.is_among(names, name) as len(names) = 0 or list_contains(names, name);

create or replace macro internal.is_in_domains(selection, domain) as
    internal.allows(selection, 'domains', domain);

create or replace macro internal.traces_path(results_path) as
    regexp_replace(results_path, '\.(csv|CSV|jsonl|ndjson|parquet)(\.gz)?$', '_traces.json');
