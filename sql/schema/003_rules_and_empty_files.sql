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
