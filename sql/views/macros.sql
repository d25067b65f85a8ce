-- Lower case as Python has it. DuckDB's `lower` differs on a dotted İ and on a Σ that ends a word.
create or replace macro python_lower(text) as case
    when strlen(text) = length(text) then lower(text)
    else lower(regexp_replace(
        replace(text, 'İ', 'i' || chr(775)),
        '([\p{Lu}\p{Ll}\p{Lt}][\p{Mn}\p{Me}\p{Cf}\p{Lm}\p{Sk}''.:’·]*)Σ'
        || '([\p{Mn}\p{Me}\p{Cf}\p{Lm}\p{Sk}''.:’·]*'
        || '(?:$|[^\p{Lu}\p{Ll}\p{Lt}\p{Mn}\p{Me}\p{Cf}\p{Lm}\p{Sk}''.:’·]))',
        '\1ς\2',
        'g'
    ))
end;

-- A row as upstream compares it: in lower case, but for the three columns with fixed values.
create or replace macro fold_case(cells) as list_transform(
    map_entries(cells),
    lambda cell: {
        'key': cell.key,
        'value': if(cell.key in ('status', 'list_name', 'board'), cell.value, python_lower(cell.value))
    }
);

-- Sorts upstream's domains in upstream's order, and any others after them by name.
create or replace macro domain_order(domain) as coalesce(list_position(
    [
        'calendar', 'email', 'analytics', 'project_management', 'customer_relationship_manager',
        'multi_domain'
    ],
    domain
), 7) || domain;

-- While the store scores new episodes, this variable narrows the `scoring` views to them.
create or replace macro internal.is_being_scored(id) as
    id >= coalesce((getvariable('scored_ids')::bigint[])[1], 0)
    and id < coalesce((getvariable('scored_ids')::bigint[])[2], 9223372036854775807);

-- Whether a run is among those that a command's flags chose. `selection` is JSON.
create or replace macro internal.is_selected(selection, rules, suite, model, tool_selection) as
    rules = (selection ->> 'rules')
    and suite = coalesce(selection ->> 'suite', suite)
    and tool_selection = coalesce(selection ->> 'tool_selection', tool_selection)
    and (
        json_array_length(selection, 'models') = 0
        or list_contains(from_json(selection -> 'models', '["varchar"]'), model)
    );

create or replace macro internal.is_in_domains(selection, domain) as
    json_array_length(selection, 'domains') = 0
    or list_contains(from_json(selection -> 'domains', '["varchar"]'), domain);
