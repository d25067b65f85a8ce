-- The `internal` schema is ours to change through migrations. Users read the views.
create schema internal;
create schema sandbox;
create schema scoring;

create table internal.state (
    schema_version integer not null,
    -- Identifies the views and the scorer that made the derived tables below.
    engine_hash varchar not null,
    -- Suites, files, answer keys and episodes share one counter, and no id is used twice. So
    -- "what is new" is always a range of ids.
    next_id bigint not null,
    replayed_below bigint not null,
    -- The length of the prompt and tool list, which go with every request but are in no trace.
    fixed_characters bigint not null
);
insert into internal.state values (0, '', 0, 0, 0);

-- What each source (a workspace, or something imported) held when it was last read. Content that
-- nothing holds is deleted; content that several hold is stored once.
create table internal.holdings (
    source varchar not null,
    path varchar not null,
    kind varchar not null, -- suite, results, traces, rules, models or summary
    fingerprint varchar not null,
    content_id bigint,
    -- The names that a sidecar may use for this suite, or the files that this summary lists.
    names varchar[],
    problem varchar
);

create table internal.suites (
    suite_id bigint not null,
    suite varchar not null,
    wanted_name varchar not null,
    suite_hash varchar not null,
    requests_hash varchar not null,
    clock timestamp not null,
    mail_domain varchar
);

create table internal.sandbox_rows (
    suite_id bigint not null,
    table_name varchar not null,
    position integer not null,
    cells varchar[] not null
);

create table internal.tasks (
    key_id bigint not null,
    suite_id bigint not null,
    domain varchar not null,
    task_id varchar not null,
    task varchar not null,
    base_template varchar,
    chosen_template varchar,
    task_domains varchar[],
    ground_truth_actions varchar[],
    key_error varchar,
    -- Whether doing nothing passes it. Set once the key has been replayed.
    is_idle boolean
);

create table internal.results_files (
    file_id bigint not null,
    suite_id bigint not null,
    content_hash varchar not null,
    domain varchar not null,
    model varchar not null,
    tool_selection varchar not null,
    run_timestamp varchar not null,
    ground_truth_version varchar not null,
    sidecar varchar,
    is_scripted boolean not null,
    harness varchar,
    -- The registry's name for the model, where the run has another.
    priced_as varchar,
    num_trials integer not null,
    -- These six are recorded by our own runs only.
    run_key varchar,
    shard varchar,
    instance varchar,
    suite_hash varchar,
    requests_hash varchar,
    is_journal boolean not null,
    num_episodes bigint not null,
    -- These depend on the other files, and are set again after every change.
    results_file varchar,
    run_group varchar,
    run_id varchar,
    recency bigint
);

create table internal.episodes (
    episode_id bigint not null,
    file_id bigint not null,
    key_id bigint not null,
    trial integer not null,
    actions varchar[] not null,
    error varchar not null,
    final_answer varchar,
    num_requests bigint,
    input_tokens bigint,
    output_tokens bigint,
    billed_usd double
);

create table internal.traces (
    source varchar not null,
    path varchar not null,
    num_tasks bigint not null,
    num_steps bigint not null,
    input_characters bigint not null,
    output_characters bigint not null
);

create table internal.models (
    source varchar, -- null for ours
    model varchar not null,
    label varchar,
    report_order integer,
    vendor varchar,
    open_weights boolean,
    release_date date,
    provider varchar,
    model_id varchar,
    supports_temperature boolean,
    input_usd_per_mtok double,
    output_usd_per_mtok double,
    price_note varchar
);

create table internal.rule_sets (
    rules varchar not null,
    source varchar, -- null for ours
    path varchar,
    sql varchar not null,
    scored_below bigint not null
);

-- Everything from here on is derived, and can be made again from the tables above.
-- An `attempt_id` or a `replay_id` is an `episode_id` or a `key_id`, or minus a `key_id` for that key in reverse.

create table internal.tools (
    tool varchar not null,
    toolkit varchar not null,
    is_write boolean not null,
    description varchar not null,
    parameters varchar[] not null
);

create table internal.published_counts (
    model varchar not null,
    domain varchar not null,
    run_timestamp varchar not null,
    correct bigint not null,
    side_effects bigint not null,
    total bigint not null
);

create table internal.published_costs (
    model varchar not null,
    cost_usd double not null
);

-- For each episode and key. Episodes of one task that made the same writes, and failed as often, share the
-- replay of the first of them, so that it is stored and judged once.
create table internal.attempts (
    attempt_id bigint not null,
    replay_id bigint not null,
    call_ids bigint[] not null
);

-- An action with how it went, however many attempts have it.
create table internal.distinct_calls (
    call_id bigint not null,
    tool varchar,
    arguments map(varchar, varchar),
    outcome varchar not null,
    message varchar
);

create table internal.replays (
    replay_id bigint not null,
    edition varchar not null,
    num_failed_actions integer not null,
    marks varchar[] not null,
    added_columns varchar[] not null,
    row_order varchar[]
);

-- The same few rows are changed by episode after episode, so each is stored once and rule sets
-- normalise it once.
create table internal.rows (
    row_id bigint not null,
    table_name varchar not null,
    cells map(varchar, varchar) not null
);

create table internal.row_changes (
    replay_id bigint not null,
    edition varchar not null,
    sign tinyint not null,
    origin_row integer,
    row_id bigint not null,
    edited_row_id bigint not null
);

create table internal.sent_mail (
    replay_id bigint not null,
    row_id bigint not null
);

create table internal.flags (
    episode_id bigint not null,
    exact_match boolean not null,
    no_actions boolean not null,
    has_made_up_address boolean not null,
    has_late_end_date boolean not null,
    has_other_start_time boolean not null
);

create table internal.verdicts (
    rules varchar not null,
    episode_id bigint not null,
    correct boolean not null,
    unwanted_side_effects boolean not null
);

-- AgentBench. A `file_id` is an output folder or a file of tasks, from the same counter as the ids above.
create schema agentbench;

create table internal.bench_files (
    file_id bigint not null,
    content_hash varchar not null
);

-- One agent on one task set in one folder.
create table internal.bench_sets (
    file_id bigint not null,
    suite varchar not null,
    run_id varchar not null,
    folder varchar not null,
    release varchar not null,
    layout varchar not null,
    agent varchar not null,
    task varchar not null,
    environment varchar,
    num_torn_lines bigint not null,
    num_repeats bigint not null,
    num_error_rows bigint not null,
    num_lost bigint not null,
    num_unread_traces bigint not null,
    overall varchar,
    -- These three are recorded by our own runs only.
    num_declared bigint,
    instance varchar,
    priced_as varchar
);

create table internal.bench_samples (
    file_id bigint not null,
    agent varchar not null,
    task varchar not null,
    sample_index varchar not null,
    trial integer not null,
    status varchar not null,
    ended_at timestamp,
    recorded_reward double,
    result varchar,
    -- A database answer as Python reads it: its items, with null for any that is no string, and the only one as a number.
    answer_items varchar[],
    answer_number double,
    messages struct(role varchar, content varchar, tool varchar)[] not null,
    num_requests bigint,
    input_tokens bigint,
    output_tokens bigint,
    billed_usd double
);

create table internal.bench_tasks (
    file_id bigint not null,
    release varchar not null,
    environment varchar not null,
    split varchar not null,
    sample_index varchar not null,
    question varchar not null,
    kind varchar,
    labels varchar[] not null,
    label_number double,
    definition varchar
);

create table internal.bench_flags (
    file_id bigint not null,
    sample_index varchar not null
);

create table internal.bench_published (
    release varchar not null,
    model varchar not null,
    kind varchar not null,
    os double, db double, kg double, dcg double, ltp double, hh double, ws double, wb double,
    published_overall double not null
);
