-- Sorts upstream's domains in upstream's order, and any others after them by name.
create or replace macro domain_order(domain) as coalesce(list_position(
    [
        'calendar', 'email', 'analytics', 'project_management', 'customer_relationship_manager',
        'multi_domain'
    ],
    domain
), 7) || domain;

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

-- An action that is not in `unusual_calls` has the plain form `toolkit.tool.func(name="value", …)`, with no escapes.
create or replace macro internal.plain_tool(action) as split_part(action, '.func(', 1);

create or replace macro internal.plain_arguments(action) as
    map(regexp_extract_all(action, '(\w+)="[^"]*"', 1), regexp_extract_all(action, '\w+="([^"]*)"', 1));
