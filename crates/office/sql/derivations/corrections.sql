with wishes as (
    select
        task, said, sender, sent,
        dates_in(slot(line, 'Let''s meet on (.*)\.|The day will be (.*)\.|Please put it on (.*)\.'))[1] as wished_day,
        try_strptime(slot(line, 'We start at (.*)\.|Make the start (.*)\.|It should begin at (.*)\.'), ['%I:%M%p', '%I%p'])::time as wished_time,
        slot(line, 'It needs (\d+) minutes\.|Allow (\d+) minutes for it\.|The length should be (\d+) minutes\.') as wished_length
    from lines
    where template = 'HC1' and sender = who['name']
        and not exists (from lines as quotes where quotes.task = lines.task and quotes.line = '> ' || lines.line)
),

listings as (
    select task, sent, unnest([
        {'is_on': true, 'name': slot(line, '(.*) is on the list\.|Include (.*)\.|I have shortlisted (.*)\.')},
        {'is_on': true, 'name': slot(line, 'Please add (.*)\.|(.*) should be on it too\.|One more for the list: (.*)\.')},
        {'is_on': true, 'name': slot(line, 'Put (.*) back on\.|I was wrong to remove (.*), who is on again\.|Restore (.*) to the list\.')},
        {'is_on': true, 'name': slot(line, '(.*) takes the place of .*|Replace .* with (.*)\.|Swap .* for (.*)\.')},
        {'is_on': false, 'name': slot(line, '.* takes the place of (.*)\.|Replace (.*) with .*|Swap (.*) for .*')},
        {'is_on': false, 'name': slot(line, 'Take (.*) off the list\.|(.*) is no longer a candidate\.|Please drop (.*)\.')}
    ], max_depth := 2)
    from lines
    where template = 'HC2' and sender = who['name']
),

deputies as (
    select task, address as deputy, dates_in(line) as away
    from lines
    inner join staff on first_name = slot(line, '(\w+) is in charge from .*|I am away from .*, and (\w+) decides in my place\.|From .*, my deputy is (\w+)\.')
    where template = 'HC3' and sender = who['lead']
),

numbers as (
    select task, customer_id, notes, arg_max(regexp_extract(line, '\d+-\d+-\d+'), sent) as phone, max(day) as reported
    from lines
    inner join clients on customer_name = slot(line, '(.*) has a new number: .*|(.*) can now be reached on .*|Ring (.*) on .* from now on\.')
    where template = 'HC4'
    group by all
)

-- HC1
select task, book(said['title'], sender, arg_max(wished_day, sent) + arg_max(wished_time, sent), arg_max(wished_length, sent)) as action
from wishes
group by task, said, sender

union all -- HC2
select task, set_customer(customer_id, 'status', 'Qualified')
from listings inner join clients on customer_name = name
group by task, customer_id
having arg_max(is_on, sent)

union all -- HC3
select task, set_task(id, 'due_date', arg_max(dates_in(line)[1], sent))
from lines
inner join deputies using (task)
inner join jobs using (task)
where quoted(line) = task_name and (sender = who['lead'] or (sender = deputy and day between away[1] and away[2]))
group by task, id

union all -- HC4
select task, set_customer(customer_id, 'customer_phone', phone)
from numbers
where coalesce(slot(notes, '(.*): Confirmed that the number .*|(.*): They say that the number .*|(.*): Checked the present number .*')::date < reported, true)
