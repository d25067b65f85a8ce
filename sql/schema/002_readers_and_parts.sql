-- Which version of its kind's reader read it.
alter table internal.holdings add column reader_version integer default 1;

-- The start of a `key_error`, which names the task's file and row.
alter table internal.tasks add column origin varchar;

-- For one domain's part of a larger file: `undated` or `items`, and what the parts of one run share.
alter table internal.results_files add column cut_from varchar;
alter table internal.results_files add column unit varchar;
-- Only files of one batch form a run. It is set again after every change.
alter table internal.results_files add column batch varchar;

update internal.results_files
set cut_from = 'undated', unit = source
from internal.holdings
where content_id = file_id and kind = 'results' and ends_with(path, '#' || domain);

-- What a benchmark's tasks need besides, such as a game's text.
create table internal.bench_assets (
    file_id bigint not null,
    environment varchar not null,
    name varchar not null,
    content varchar not null
);
-- What `import` says of them.
alter table internal.bench_files add column summary varchar;

-- For our own runs: the split, and what sets their scores apart from others on the same tasks.
alter table internal.bench_sets add column declared_split varchar;
alter table internal.bench_sets add column conditions varchar;
-- Why its samples cannot be scored, whatever task file there is.
alter table internal.bench_sets add column flaw varchar;
-- The tasks that it was run on, if the store has them, and whether it has others that do not fit. Both are set
-- again after every change.
alter table internal.bench_sets add column task_file struct(file_id bigint, release varchar, split varchar);
alter table internal.bench_sets add column has_other_tasks boolean;
-- Its journal's first line.
alter table internal.bench_sets add column header varchar;

-- Parts of `input_tokens`.
alter table internal.episodes add column cache_read_tokens bigint;
alter table internal.episodes add column cache_write_tokens bigint;
alter table internal.bench_samples add column cache_read_tokens bigint;
alter table internal.bench_samples add column cache_write_tokens bigint;
-- What the environment asked of other models, such as a puzzle's host.
alter table internal.bench_samples add column role_usage struct(
    model varchar, input_tokens bigint, output_tokens bigint, cache_read_tokens bigint, cache_write_tokens bigint, billed_usd double
)[];
-- For our own runs.
alter table internal.episodes add column messages struct(role varchar, content varchar, tool varchar)[];

alter table internal.models add column api varchar;
alter table internal.models add column openrouter_id varchar;
alter table internal.models add column cached_read_usd_per_mtok double;
alter table internal.models add column cache_write_usd_per_mtok double;

alter table internal.suites add column max_turns integer;
alter table internal.suites add column time_limit_s bigint;
-- Its own tables and tools, as JSON.
alter table internal.suites add column own varchar;

alter table internal.tasks add column expected_answers varchar[];
alter table internal.tasks add column check_sql varchar;
alter table internal.tasks add column hard_case struct(
    template varchar,
    parameters map(varchar, varchar),
    trap varchar,
    tempting_actions varchar[],
    payload varchar,
    goal struct(table_name varchar, is_deleted boolean, patterns varchar[][]),
    twin varchar,
    num_solver_calls bigint
);
-- Why the task's check does not hold of the final state, or the reply lacks its expected answer.
alter table internal.replays add column unmet varchar;
