-- Cells stay text, as the tools see them, so that ids keep their leading zeros.
create or replace macro internal.sandbox_table(name) as table
select suites.suite, sandbox_rows.cells
from internal.sandbox_rows
inner join internal.suites using (suite_id)
where sandbox_rows.table_name = name
order by suite_id, sandbox_rows.position;

create or replace view sandbox.calendar_events as
select
    suite,
    cells[1] as event_id,
    cells[2] as event_name,
    cells[3] as participant_email,
    cells[4] as event_start,
    cells[5] as duration
from internal.sandbox_table('calendar_events');

create or replace view sandbox.emails as
select
    suite,
    cells[1] as email_id,
    cells[2] as "inbox/outbox",
    cells[3] as "sender/recipient",
    cells[4] as subject,
    cells[5] as sent_datetime,
    cells[6] as body
from internal.sandbox_table('emails');

create or replace view sandbox.project_tasks as
select
    suite,
    cells[1] as task_id,
    cells[2] as task_name,
    cells[3] as assigned_to_email,
    cells[4] as list_name,
    cells[5] as due_date,
    cells[6] as board
from internal.sandbox_table('project_tasks');

create or replace view sandbox.customers as
select
    suite,
    cells[1] as customer_id,
    cells[2] as assigned_to_email,
    cells[3] as customer_name,
    cells[4] as customer_email,
    cells[5] as customer_phone,
    cells[6] as last_contact_date,
    cells[7] as product_interest,
    cells[8] as status,
    cells[9] as follow_up_by,
    cells[10] as notes
from internal.sandbox_table('customers');

create or replace view sandbox.visits as
select
    suite,
    cells[1] as date_of_visit,
    cells[2] as visitor_id,
    cells[3] as page_views,
    cells[4] as session_duration_seconds,
    cells[5] as traffic_source,
    cells[6] = 'True' as user_engaged
from internal.sandbox_table('visits');

create or replace view sandbox.directory as
select
    suite,
    cells[1] as email_address
from internal.sandbox_table('directory');

create or replace view internal.own_tables as
select suite, it.name as table_name, it.columns, it.rows
from (
    select suite, unnest(from_json(own -> 'tables', '[{"name": "varchar", "columns": ["varchar"], "rows": [["varchar"]]}]')) as it
    from internal.suites
    where own is not null
);

-- Each of these tables also gets a view in the schema `own`, from `crates/office/sql/own_views.sql`.
create or replace view sandbox.own_rows as
select suite, table_name, map(columns, unnest(rows)) as cells
from internal.own_tables;
