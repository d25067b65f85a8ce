-- The rule set that the suite's manifest names, if it names one.
alter table internal.suites add column rules varchar;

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

-- What it cost on its day, where its journal says.
alter table internal.episodes add column cost_usd double;
alter table internal.bench_samples add column cost_usd double;
alter table internal.bench_samples add column role_cost_usd double;

-- Shell runs of journal format 1 were made before a Debian root with the wrong modes was refused. The reader says the same.
update internal.bench_sets
set conditions = concat_ws('; ', conditions, 'unchecked Debian root')
where layout = 'journal' and environment = 'os' and coalesce(header ->> 'journal_format', '1') = '1';

alter table internal.models add column reasoning_api varchar;
alter table internal.models add column retirement_date date;

alter table internal.episodes add column duration_ms bigint;
alter table internal.bench_samples add column duration_ms bigint;

-- Apart from `messages`, since upstream's outputs have none.
alter table internal.bench_samples add column system_messages struct(role varchar, content varchar, tool varchar)[];

-- Samples take their ids from the same counter as WorkBench's episodes.
alter table internal.bench_samples add column episode_id bigint;
update internal.bench_samples set episode_id = (select next_id from internal.state) + rowid;
update internal.state set next_id = coalesce((select max(episode_id) + 1 from internal.bench_samples), next_id);

-- It is `internal.item_level`.
drop view if exists internal.items;
-- These are macros.
drop view if exists internal.episode_failures;
drop view if exists internal.unmatched_effects;
drop view if exists internal.failed_episodes;
