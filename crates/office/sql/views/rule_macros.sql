-- The macros that a rule set may use.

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
