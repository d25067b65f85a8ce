-- The hard suite `derived_suite` as the derivations read it: its tables and the requests' parameters, and none of
-- the generator's facts. Each derivation gives a row for each action of its template's tasks.

create or replace temporary macro own(name) as table from query_table(name) where suite = getvariable('derived_suite');
create or replace temporary macro today() as (select clock::date from own('internal.suites'));
create or replace temporary macro dates_in(text) as
    list_transform(regexp_extract_all(text, '[A-Z][a-z]+ \d+, \d{4}'), lambda it: try_strptime(it, '%B %d, %Y')::date);
create or replace temporary macro quoted(text) as regexp_extract(text, '"(.*)"', 1);
-- The value in a line that is one of three frames, each of which has one group.
create or replace temporary macro slot(line, frames) as
    if(regexp_full_match(line, frames), regexp_replace(line, '^(?:' || frames || ')$', '\1\2\3'), null);

create or replace temporary macro act(tool, arguments) as format('{}.func({})', tool, array_to_string(
    list_transform(map_entries(arguments), lambda it: it.key || '=' || to_json(it.value)::varchar), ', '
));
create or replace temporary macro set_customer(id, field, value) as
    act('customer_relationship_manager.update_customer', map {'customer_id': id, 'field': field, 'new_value': value::varchar});
create or replace temporary macro set_task(id, field, value) as
    act('project_management.update_task', map {'task_id': id, 'field': field, 'new_value': value::varchar});
create or replace temporary macro cancel(id) as act('calendar.delete_event', map {'event_id': id});
create or replace temporary macro forward(id, address) as act('email.forward_email', map {'email_id': id, 'recipient': address});
create or replace temporary macro book(title, address, moment, length) as act(
    'calendar.create_event',
    map {'event_name': title, 'participant_email': address, 'event_start': moment::varchar, 'duration': length::varchar}
);

create or replace temporary table staff as
select upper(email_address[1]) || split_part(email_address, '.', 1)[2:] as first_name, email_address as address from own('sandbox.directory');

-- `who` has the address of each parameter that is a first name.
create or replace temporary table asked as
select
    task,
    template,
    said,
    said['case'] as code,
    dates_in(said['start'])[1] as first_day,
    dates_in(said['end'])[1] as last_day,
    map_from_entries(list_transform(map_entries(said), lambda it: (it.key, addresses[it.value]))) as who
from (
    select task_id as task, hard_case.template, hard_case.parameters as said
    from internal.tasks semi join own('internal.suites') using (suite_id)
    where hard_case is not null
)
cross join (select map(list(first_name), list(address)) as addresses from (select distinct on (first_name) * from staff));

create or replace temporary table clients as
select *, assigned_to_email as owner from own('sandbox.customers');

create or replace temporary table meetings as
select *, try_cast(event_start as timestamp) as starts, starts + to_minutes(try_cast(duration as integer)) as ends, starts::date as day
from own('sandbox.calendar_events');

create or replace temporary table jobs as
select task, task_id as id, task_name, assigned_to_email as assignee, list_name, try_cast(due_date as date) as due
from asked inner join own('sandbox.project_tasks') on contains(task_name, code);

create or replace temporary table posts as
select asked.*, email_id, "sender/recipient" as sender, subject, try_cast(sent_datetime as timestamp) as sent, sent::date as day, body
from asked inner join own('sandbox.emails') on contains(subject, code);

create or replace temporary table lines as
select *, regexp_replace(unnest(string_split(body, '\n')), '^\d\. ', '') as line from posts;

create or replace temporary table clauses as
from lines
where sender = who['name'] and subject = code || ' policy'
qualify sent = max(sent) over (partition by task);
