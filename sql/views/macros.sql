-- Lower case as Python has it. DuckDB's `lower` differs on a dotted İ and on a Σ that ends a word.
create or replace macro python_lower(text) as lower(case
    when strlen(text) = length(text) then text
    when not contains(text, 'Σ') then replace(text, 'İ', 'i' || chr(775))
    else regexp_replace(
        replace(text, 'İ', 'i' || chr(775)),
        -- A constant pattern would be compiled by every query, which takes longer than most do.
        left(text, 0) || '([\p{Lu}\p{Ll}\p{Lt}][\p{Mn}\p{Me}\p{Cf}\p{Lm}\p{Sk}''.:’·]*)Σ'
        || '([\p{Mn}\p{Me}\p{Cf}\p{Lm}\p{Sk}''.:’·]*'
        || '(?:$|[^\p{Lu}\p{Ll}\p{Lt}\p{Mn}\p{Me}\p{Cf}\p{Lm}\p{Sk}''.:’·]))',
        '\1ς\2',
        'g'
    )
end);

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

-- A selection is what a command's flags chose, as JSON. An empty list in it means all.
create or replace macro internal.chosen(selection, flag) as
    from_json(json_extract(selection, flag), '["varchar"]');

create or replace macro internal.is_selected(selection, rules, suite, model, tool_selection) as
    rules = (selection ->> 'rules')
    and suite = coalesce(selection ->> 'suite', suite)
    and tool_selection = coalesce(selection ->> 'tool_selection', tool_selection)
    and (
        len(internal.chosen(selection, 'models')) = 0
        or list_contains(internal.chosen(selection, 'models'), model)
    );

create or replace macro internal.is_in_domains(selection, domain) as
    len(internal.chosen(selection, 'domains')) = 0
    or list_contains(internal.chosen(selection, 'domains'), domain);
