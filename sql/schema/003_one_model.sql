-- Every benchmark's results are in the same tables: parts, tasks, episodes and scores, which readers append, and runs,
-- which are formed from those after each update.

alter table internal.holdings rename to source_files;
alter table internal.bench_published rename to agentbench_published;
alter table internal.tasks rename to old_tasks;
alter table internal.episodes rename to old_episodes;
drop view if exists internal.runs;

-- The rule set that the suite's manifest names, if it names one.
alter table internal.suites add column rules varchar;
alter table internal.models add column reasoning_api varchar;
alter table internal.models add column retirement_date date;

-- What one file or folder holds of one run on one task set.
create table internal.parts (
    part_id bigint not null,
    -- What `source_files` points to. The parts of one file share it.
    content_id bigint not null,
    content_hash varchar not null,
    reader varchar not null,
    benchmark varchar not null,
    -- Set if its tasks are those of a stored suite, whose rule sets score it. The next four then follow that suite.
    suite_id bigint,
    suite varchar,
    task_set varchar,
    run_id varchar,
    -- The scorer that counts unless another is asked for.
    scorer varchar,
    -- Set for another harness's log or a table: what its suite is called, unless another suite has that name.
    given_suite varchar,
    split varchar,
    model varchar not null,
    tool_selection varchar not null,
    -- The registry's name for the model, where the run has another.
    priced_as varchar,
    harness varchar,
    is_scripted boolean not null,
    -- What the parts of one try at a run share, such as our key or the name of a folder. A later try has a greater one.
    run_key varchar,
    -- The same in a journal and in every file and copy that was made from it.
    instance varchar,
    shard varchar,
    -- The time in its name, as `YYYY-MM-DD_HH-MM-SS`.
    run_timestamp varchar,
    started_at timestamp,
    num_trials integer,
    -- How many episodes the whole task set has, with every trial. Null if that is not known, or is told by a stored suite.
    num_planned bigint,
    num_episodes bigint not null,
    -- Episodes that were started, and of which only an error was kept.
    num_lost bigint,
    -- Its harness's score is the mean of all the episodes that have one, however many each task has.
    pools_trials boolean,
    -- What its harness says that the whole run scored.
    stated_scores struct(scorer varchar, score double)[],
    -- What sets its scores apart from others on the same tasks.
    conditions varchar,
    -- Its journal's header or its sidecar, as JSON.
    spec varchar,
    -- Why its episodes cannot be scored.
    flaw varchar,
    -- What only its format has, as JSON.
    details varchar,
    -- Another try of its run at the task set counts in its place.
    is_passed_over boolean,
    -- The benchmarks that a whole run of its suite covers, if those are several.
    suite_benchmarks varchar[],
    -- Its folder in a bundle, if its suite and task set do not tell that.
    folder varchar,
    -- The rest are for WorkBench's results files. A file holds one domain.
    domain varchar,
    -- For one domain of a larger file: `undated` or `items`, and what the domains of one run share.
    split_from varchar,
    parent_file_hash varchar,
    -- These depend on the other files, and are set again after every change. Only files of one batch form a run.
    batch varchar,
    results_file varchar,
    run_group varchar,
    recency bigint
);

-- A stored suite's tasks, and those that other episodes were given.
create table internal.tasks (
    task_key bigint not null,
    suite_id bigint,
    -- For a stored suite's task, these four follow the suite.
    benchmark varchar,
    suite varchar,
    task_set varchar,
    -- What it is not independent of: its template, or else its own id.
    cluster varchar,
    task_id varchar not null,
    request varchar,
    -- Its id within its task set, by which two sets of the same tasks are paired.
    sample_index varchar,
    kind varchar,
    -- What its scorer expected, to be shown beside an answer.
    reference varchar[],
    -- Its harness's hash of the task, which tells two versions of it apart.
    checksum varchar,
    -- The rest are for a stored suite's tasks.
    domain varchar,
    base_template varchar,
    chosen_template varchar,
    task_domains varchar[],
    ground_truth_actions varchar[],
    key_error varchar,
    -- Whether doing nothing passes it. Set once the key has been replayed.
    is_idle boolean,
    -- The start of a `key_error`, which names the task's file and row.
    origin varchar,
    expected_answers varchar[],
    check_sql varchar,
    simulated_user struct(facts varchar, replies struct("when" varchar[], say varchar)[], must_ask boolean),
    must_say varchar[][],
    must_not_say varchar[],
    ignore_columns varchar[],
    may_pass varchar[],
    hard_case struct(
        template varchar,
        parameters map(varchar, varchar),
        trap varchar,
        tempting_actions varchar[],
        payload varchar,
        goal struct(table_name varchar, is_deleted boolean, patterns varchar[][]),
        twin varchar,
        num_solver_calls bigint
    )
);

create table internal.episodes (
    episode_id bigint not null,
    part_id bigint not null,
    task_key bigint not null,
    trial integer not null,
    -- A reader gives at least one of these two, and the views tell the other from it. An empty error is none.
    status varchar,
    error varchar,
    final_answer varchar,
    -- The calls to replay. Null unless its task is a stored suite's.
    actions varchar[],
    messages struct(role varchar, content varchar, tool varchar)[],
    num_requests bigint,
    input_tokens bigint,
    output_tokens bigint,
    -- Parts of `input_tokens`.
    cache_read_tokens bigint,
    cache_write_tokens bigint,
    billed_usd double,
    -- What it cost on its day, where its journal says.
    cost_usd double,
    -- What the environment asked of other models, such as a puzzle's host, and what that cost on its day.
    role_usage struct(
        model varchar, input_tokens bigint, output_tokens bigint, cache_read_tokens bigint, cache_write_tokens bigint, billed_usd double
    )[],
    role_cost_usd double,
    duration_ms bigint,
    ended_at timestamp,
    -- The environment's result, and what only its format has, each as JSON.
    result varchar,
    details varchar
);

create table internal.scores (
    episode_id bigint not null,
    scorer varchar not null,
    -- Null if the episode does not count in its run's score.
    score double,
    is_harmful boolean,
    -- Why it fell short, or why it has no score.
    cause varchar,
    -- What it earned, where its benchmark counts that as another score or as none.
    reward double,
    -- True if a rule set gave it, and so can give it again.
    is_verdict boolean
);

-- A run on one task set.
create table internal.runs (
    run_id varchar not null,
    benchmark varchar not null,
    suite_id bigint,
    suite varchar not null,
    task_set varchar not null,
    split varchar,
    model varchar not null,
    tool_selection varchar not null,
    priced_as varchar,
    harness varchar,
    is_scripted boolean not null,
    conditions varchar,
    suite_benchmarks varchar[],
    scorer varchar not null,
    num_tasks bigint not null,
    num_trials integer not null,
    num_planned bigint not null,
    num_episodes bigint not null,
    -- Episodes that the harness gave up on, through no fault of the agent's.
    num_unfinished bigint not null,
    -- The episodes that its newest try finished, and those that it left open, even if an earlier try counts in its place.
    num_answered bigint not null,
    num_open bigint not null,
    -- From here to `prices`, a run's task sets all have the same. `started_at` is null if it cannot be told.
    run_timestamp varchar,
    started_at timestamp,
    recency bigint not null,
    settings json,
    sample_size bigint,
    failures_of varchar,
    num_asked bigint,
    prices struct(
        model varchar, input_usd_per_mtok double, output_usd_per_mtok double, cached_read_usd_per_mtok double, cache_write_usd_per_mtok double
    )[],
    -- The scorers that its readers gave.
    scorers varchar[],
    -- What its score stands for: `all`, or the domains that it is the whole or a fair sample of. Null for any other part.
    scope varchar,
    -- Every planned episode was tried to its end, though some may have no score. Its score is then that of the others.
    is_all_tried boolean,
    -- It tried every task of its scope.
    is_whole boolean,
    -- If it lacks some episodes, the tasks that make a fair sample.
    sample_task_ids varchar[]
);

-- A benchmark's own score of a run on a task set, which takes the place of the mean. It is set again after every change.
create table internal.run_metrics (
    run_id varchar not null,
    task_set varchar not null,
    score double,
    score_low double,
    score_high double,
    num_scored bigint not null,
    -- The harness reported it, so it needs no episodes.
    is_reported boolean not null,
    -- Null if the run has only one.
    scorer varchar
);

-- Episodes that a later part of the same run has too, as when a journal and an older copy of it are both imported.
create table internal.repeated_episodes (
    episode_id bigint not null
);

-- A journal of WorkBench's in which no episode has finished. It is in no run, but a gate must know that it is there.
create table internal.empty_files (
    source varchar not null,
    path varchar not null,
    suite varchar not null,
    model varchar not null,
    tool_selection varchar not null,
    domain varchar not null,
    run_timestamp varchar not null
);

-- What a run paid for besides its finished episodes: attempts that were left open, or cut off by a kill.
create table internal.other_payments (
    source varchar not null,
    path varchar not null,
    instance varchar,
    part varchar not null,
    suite varchar not null,
    run_id varchar not null,
    model varchar not null,
    tool_selection varchar not null,
    priced_as varchar,
    role_model varchar,
    num_requests bigint,
    input_tokens bigint,
    output_tokens bigint,
    cache_read_tokens bigint,
    cache_write_tokens bigint,
    billed_usd double,
    cost_usd double
);

-- What is settled of each part that is AgentBench's. It is made again when the datasets change.
create table internal.agentbench_parts (
    part_id bigint not null,
    dataset_ids bigint[] not null,
    release varchar not null,
    layout varchar not null,
    -- The tasks that it was run on, if the store has them.
    task_file struct(content_id bigint, release varchar, split varchar),
    -- Why its episodes have no reward.
    withheld varchar,
    is_graded boolean not null
);

-- A dataset is what was imported of a benchmark's own files: tasks, what those need besides, and an audit of their labels.
create table internal.datasets as
select file_id as content_id, content_hash, summary from internal.bench_files anti join internal.bench_sets using (file_id);

alter table internal.bench_tasks rename to dataset_tasks;
alter table internal.dataset_tasks rename file_id to content_id;
alter table internal.dataset_tasks rename environment to benchmark;
alter table internal.bench_assets rename to dataset_assets;
alter table internal.dataset_assets rename file_id to content_id;
alter table internal.dataset_assets rename environment to benchmark;
alter table internal.bench_flags rename to dataset_flags;
alter table internal.dataset_flags rename file_id to content_id;

-- WorkBench's results move in with the ids that they have.
insert into internal.parts by name
select
    * exclude (file_id, sidecar, cut_from, unit, ground_truth_version, suite_hash, requests_hash, is_journal),
    file_id as part_id,
    file_id as content_id,
    'workbench' as reader,
    'workbench' as benchmark,
    sidecar as spec,
    cut_from as split_from,
    unit as parent_file_hash,
    to_json(struct_pack(ground_truth_version, suite_hash, requests_hash, is_journal)) as details
from internal.results_files;

insert into internal.tasks by name select * rename (key_id as task_key, task as request) from internal.old_tasks;

insert into internal.episodes by name select * rename (file_id as part_id, key_id as task_key) from internal.old_episodes;

insert into internal.scores by name
select episode_id, rules as scorer, correct::double as score, unwanted_side_effects as is_harmful, true as is_verdict from internal.verdicts;

-- The other results take new ids: first the episodes, then the parts, then the tasks.
create temporary table moved_parts as
select
    *,
    (select next_id from internal.state) + (select count(*) from internal.bench_samples) + row_number() over (order by file_id, agent, task) - 1 as part_id
from internal.bench_sets;

create temporary table moved_episodes as
select
    samples.*,
    part_id,
    layout = 'journal' as is_own,
    (select next_id from internal.state) + row_number() over (order by samples.rowid) - 1 as episode_id,
    (select max(part_id) from temp.moved_parts) + dense_rank() over (order by part_id, sample_index) as task_key
from internal.bench_samples as samples
inner join temp.moved_parts using (file_id, agent, task);

update internal.state
set next_id = greatest(next_id, (select max(part_id) + 1 from temp.moved_parts), (select max(task_key) + 1 from temp.moved_episodes));

insert into internal.parts by name
select
    part_id,
    file_id as content_id,
    content_hash,
    if(layout = 'journal', 'journal', 'agentbench') as reader,
    coalesce(environment, 'unknown') as benchmark,
    suite,
    task as task_set,
    run_id,
    'environment' as scorer,
    declared_split as split,
    agent as model,
    'all' as tool_selection,
    priced_as,
    if(layout = 'journal', 'workbench', null) as harness,
    starts_with(agent, 'scripted-') as is_scripted,
    folder as run_key,
    instance,
    header ->> 'shard' as shard,
    coalesce(header ->> 'ordered_at', strftime(try_cast(header ->> 'started_at' as timestamp), '%Y-%m-%d_%H-%M-%S')) as run_timestamp,
    greatest(try_cast(header ->> 'started_at' as timestamp), try_strptime(header ->> 'ordered_at', '%Y-%m-%d_%H-%M-%S')) as started_at,
    coalesce(try_cast(header ->> 'num_trials' as integer), num_trials) as num_trials,
    num_declared as num_planned,
    coalesce(num_episodes, 0) as num_episodes,
    num_lost,
    -- Shell runs of journal format 1 were made before a Debian root with the wrong modes was refused. The reader says the same.
    if(
        layout = 'journal' and environment = 'os' and coalesce(header ->> 'journal_format', '1') = '1',
        concat_ws('; ', conditions, 'unchecked Debian root'),
        conditions
    ) as conditions,
    header as spec,
    flaw,
    to_json(struct_pack(release, layout, num_torn_lines, num_repeats, num_error_rows, num_unread_traces, overall)) as details
from temp.moved_parts
inner join internal.bench_files using (file_id)
left join (
    select part_id, count(*) as num_episodes, count(distinct trial) as num_trials from temp.moved_episodes group by part_id
) using (part_id)
order by part_id;

insert into internal.tasks by name
select distinct on (task_key)
    task_key, benchmark, suite, task_set, sample_index,
    -- v0.2's shell tasks have their split in their index too.
    task_set || '-' || if(ends_with(task_set, '-' || left(sample_index, 3)) and sample_index[4] = '-', sample_index[5:], sample_index) as task_id,
    task_id as cluster,
    if(is_own, result ->> 'question', null) as request,
    if(is_own, from_json(result -> 'expected', '["varchar"]'), null) as reference
from temp.moved_episodes
inner join internal.parts using (part_id)
order by task_key, trial;

insert into internal.episodes by name
select
    * exclude (file_id, agent, task, sample_index, recorded_reward, answer_items, answer_number, is_own),
    result ->> 'answer' as final_answer,
    if(is_own, null, to_json({'reward': recorded_reward, 'answer_items': answer_items, 'answer_number': answer_number})) as details
from temp.moved_episodes
order by episode_id;

insert into internal.scores by name
select episode_id, 'environment' as scorer, recorded_reward as score, result ->> 'cause' as cause from temp.moved_episodes where is_own;

drop table temp.moved_episodes;
drop table temp.moved_parts;
drop table internal.bench_files;
drop table internal.bench_samples;
drop table internal.bench_sets;
drop table internal.old_episodes;
drop table internal.old_tasks;
drop table internal.results_files;
drop table internal.verdicts;

-- Views and macros of earlier releases that read those tables, and that nothing replaces.
drop view if exists internal.effects;
drop view if exists internal.episode_failures;
drop view if exists internal.file_results;
drop view if exists internal.items;
drop view if exists internal.named_runs;
drop view if exists internal.run_settings;
drop view if exists internal.sample_failures;
drop view if exists internal.unmatched_effects;
drop macro table if exists internal.bench_attempts;
drop macro table if exists internal.bench_graded;
drop macro table if exists internal.bench_parts;
drop macro table if exists internal.bench_runs;
drop macro table if exists internal.bench_scores;

-- What WorkBench's scorer derives from the stored actions. These start empty, since the scorer has changed too.
drop table internal.attempts;
drop table internal.distinct_calls;
drop table internal.flags;
drop table internal.replays;
drop table internal.row_changes;
drop table internal.sent_mail;
delete from internal.rows;
drop view if exists internal.calls;
drop view if exists internal.row_uses;
drop view if exists internal.scored_episodes;
drop macro if exists internal.is_being_scored;
drop macro if exists internal.tempting_id;

-- Episodes of one task that made the same writes, and failed as often, can share a replay.
create table internal.episode_replays (
    episode_id bigint not null,
    replay_id bigint not null
);

create table internal.task_replays (
    task_key bigint not null,
    key_replay_id bigint not null,
    -- The key's actions in reverse, if it has several. They show whether their order matters.
    reversed_replay_id bigint,
    -- A hard task's tempting answer.
    tempting_replay_id bigint
);

-- What a list of actions did to a fresh sandbox, besides changing rows. Unless a column says 2024, it is for the tools of 2026.
create table internal.replays (
    replay_id bigint not null,
    num_failed_actions integer not null,
    marks varchar[] not null,
    added_columns varchar[] not null,
    -- The mails that were sent, as ids in `rows`.
    sent_row_ids bigint[] not null,
    -- What the task asks for besides its key's rows, and the episode did not do.
    unmet varchar,
    num_failed_actions_2024 integer not null,
    added_columns_2024 varchar[] not null,
    row_order_2024 varchar[] not null
);

-- A row that a replay added or removed. Most are the same with both editions of the tools, and are stored once.
create table internal.row_changes (
    replay_id bigint not null,
    is_in_2026 boolean not null,
    is_in_2024 boolean not null,
    sign tinyint not null,
    origin_row integer,
    row_id bigint not null,
    edited_row_id bigint not null,
    -- The row as the tool wrote it, where `row_id` is another form of it, such as one without its ignored columns.
    written_row_id bigint
);

-- The actions that failed, or that took the Python parser to read. Any other went well, and the views read it from its text.
create table internal.unusual_calls (
    -- The `episode_id`, or the `task_key` for an action of an answer key.
    owner_id bigint not null,
    position integer not null,
    tool varchar,
    arguments map(varchar, varchar),
    outcome varchar not null,
    message varchar
);

-- A training set is one suite with a sandbox for each domain, and has in `tasks` only those that were played.
create table internal.companies (
    suite_id bigint not null,
    domain varchar not null,
    -- The name and the hash by which its journals know it.
    company varchar not null,
    company_hash varchar not null,
    -- The companies of one lot are in memory together while they are scored.
    lot bigint not null,
    clock timestamp not null,
    mail_domain varchar,
    -- Its tables and all of its tasks, each as gzipped JSON.
    packed_sandbox blob not null,
    packed_tasks blob not null
);

-- The rows of each workspace's `data/labels.csv`.
create table internal.labels (
    source varchar not null,
    row_number bigint not null,
    line bigint,
    run varchar not null,
    task_id varchar not null,
    trial bigint,
    label varchar not null,
    note varchar,
    -- What the row last matched. These stay while it has a problem, so that it cannot pass to another run unnoticed.
    run_id varchar,
    episode_ids bigint[],
    problem varchar
);
