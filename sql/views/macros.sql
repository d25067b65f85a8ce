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

create or replace macro internal.allows(selection, flag, name) as
    len(internal.chosen(selection, flag)) = 0 or list_contains(internal.chosen(selection, flag), name);

-- The one way in which commands choose runs.
create or replace macro internal.is_chosen(selection, model, tool_selection, run_id) as
    internal.allows(selection, 'models', model)
    and internal.allows(selection, 'run_ids', run_id)
    and tool_selection is not distinct from coalesce(selection ->> 'tool_selection', tool_selection);

-- Which of upstream's suites has this hash. Its `v1` tasks stand on the sandbox of 2024 or of 2026.
create or replace macro internal.upstream_version(suite_hash) as case suite_hash
    when 'f04528838386d78fd3acf3ad4af885478a4b3db0be17caf7710061a6c472df40' then 'v2'
    when 'b56f8e6970af8e33673fa24de423f309bdad80f8798648dda5e2784ab6e25790' then 'v1'
    when '7112a0df4bc34ca7b3d348e08ac6f73ee0bb61a78b50ec26e306b4594b4cada7' then 'v1'
end;

-- The rule set by which each suite is scored unless another is asked for. WorkBench's own suites and the standard tier are
-- defined by the rules of 2026. They are known by their content or their name, and by having only templated tasks.
create or replace view internal.suite_rules as
select
    suite,
    coalesce(rules, if(
        own is null and is_templated and (
            internal.upstream_version(suite_hash) is not null
            or mail_domain = 'atlas.com' and wanted_name in ('v1', 'v2')
            or regexp_full_match(wanted_name, 'seed-\d+(-standard-\d+)?')
        ),
        '2026',
        'robust'
    )) as default_rules,
    -- A model learns from its examples as from rewards, so they are judged alike.
    coalesce(rules, 'robust') as training_rules
from internal.suites
inner join (
    select suite_id, bool_and(base_template is not null and expected_answers is null and check_sql is null and hard_case is null) as is_templated
    from internal.tasks
    group by suite_id
) using (suite_id);

-- Whether `rule_set` is the one that was asked for on this suite. To ask for none, or for '', is to ask for the suite's own.
create or replace macro internal.is_under(asked, rule_set, suite_name) as rule_set = coalesce(
    nullif(asked::varchar, ''), (select map(list(suite), list(default_rules)) from internal.suite_rules)[suite_name]
);

create or replace macro internal.is_selected(selection, rules, suite, model, tool_selection, run_id) as
    internal.is_under(selection ->> 'rules', rules, suite)
    and suite = coalesce(selection ->> 'suite', suite)
    and internal.is_chosen(selection, model, tool_selection, run_id);

-- AgentBench's runs have neither rule sets nor a choice of tools.
create or replace macro internal.is_bench_selected(selection, suite, agent, run_id) as
    suite = coalesce(selection ->> 'suite', suite) and internal.is_chosen(selection, agent, selection ->> 'tool_selection', run_id);

create or replace macro internal.is_in_domains(selection, domain) as
    internal.allows(selection, 'domains', domain);

create or replace macro internal.traces_path(results_path) as
    regexp_replace(results_path, '\.(csv|CSV|jsonl|ndjson|parquet)(\.gz)?$', '_traces.json');

create or replace macro internal.verdict_name(correct, unwanted_side_effects) as
    case when correct then 'correct' when unwanted_side_effects then 'side effect' else 'harmless failure' end;

create or replace macro internal.run_label(model, tool_selection, is_scripted) as
    model
    || if(is_scripted and not contains(model, 'scripted'), ' (scripted)', '')
    || if(tool_selection = 'all', '', ' (own toolkits)');

-- The id of the replay of a hard task's tempting answer, which is below that of any key in reverse.
create or replace macro internal.tempting_id(key_id) as -key_id - 1000000000000;

-- Whether an episode's error says that it ran out of something. A rate limit, or an argument called `limit`, is not that.
create or replace macro internal.is_limit(error) as regexp_matches(
    error,
    '(?i)\b(iteration|recursion|time|turn|call|step|token|length|size|context)s?[ _]limit|\blimit of \d|context.(window|length)|cut short|\btimed? ?out\b|timeout'
);
