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

-- Which of upstream's suites has this hash. Its `v1` tasks stand on the sandbox of 2024 or of 2026.
create or replace macro internal.upstream_version(suite_hash) as case suite_hash
    when 'f04528838386d78fd3acf3ad4af885478a4b3db0be17caf7710061a6c472df40' then 'v2'
    when 'b56f8e6970af8e33673fa24de423f309bdad80f8798648dda5e2784ab6e25790' then 'v1'
    when '7112a0df4bc34ca7b3d348e08ac6f73ee0bb61a78b50ec26e306b4594b4cada7' then 'v1'
end;

create or replace macro internal.verdict_name(correct, unwanted_side_effects) as
    case when correct then 'correct' when unwanted_side_effects then 'side effect' else 'harmless failure' end;

create or replace macro internal.run_label(model, tool_selection, is_scripted) as
    model
    || if(is_scripted and not contains(model, 'scripted'), ' (scripted)', '')
    || if(tool_selection = 'all', '', ' (own toolkits)');

-- The id of the replay of a hard task's tempting answer, which is below that of any key in reverse.
create or replace macro internal.tempting_id(task_key) as -task_key - 1000000000000;
