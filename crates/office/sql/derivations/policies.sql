with terms as (
    select
        task, template, said, who, code, first_day, last_day, email_id as policy,
        max(slot(line, 'Never close a customer whose notes say "(.*)"\.|The words "(.*)" in the notes .*|If the notes contain "(.*)", .*')) as hold,
        max(slot(line, 'Customers interested in (\w+) stay open\.|No proposal for (\w+) may .*|Make an exception of everyone who wants (\w+)\.')) as product,
        max(slot(line, '.* in the past (\d+) days\.|A last contact within (\d+) days .*|Wait until (\d+) days .*'))::integer as wait,
        max(slot(line, 'Book nothing on a (\w+)\.|Every (\w+) is kept for .*|No meeting may be added on a (\w+)\.')) as barred,
        max(slot(line, '.* already have more than (\d+) meetings\.|A day with over (\d+) meetings .*|Skip any day .* more than (\d+) meetings\.'))::integer as most,
        to_minutes(max(slot(line, 'Keep at least (\d+) minutes .*|It must be (\d+) minutes or more .*|No other meeting may end less than (\d+) minutes .*'))::integer) as margin,
        max(slot(line, '.* had more than (\d+) visits .*|.* over (\d+) website visits .*|Should the website''s visits on .* exceed (\d+), .*'))::integer as threshold,
        max(dates_in(line)[1]) as watched_day,
        max(slot(line, '.* only if (\w+) has confirmed .*|.* only once (\w+) has confirmed .*|A mail from (\w+) must confirm .*')) as lead,
        max(slot(line, '.* in the Backlog go to (\w+), .*|Give (\w+) their .*|.* those in the Backlog to (\w+)\.')) as backlog_heir,
        max(slot(line, '.* In Review go to (\w+)\.|.*, and give (\w+) the ones .*|.* In Review pass to (\w+), .*')) as other_heir,
        max(slot(line, 'Forward the confirmation to (\w+)\.|(\w+) must be forwarded .*|Pass the confirmation on to (\w+), .*')) as successor,
        max(slot(line, 'Without that confirmation, .* to (\w+)\.|If there is no such .* to (\w+) and do nothing else\.|Lacking the confirmation, .* to (\w+)\.')) as fallback
    from clauses
    group by all
),

approvals as (
    select task, sender, quoted(line) as task_name
    from lines
    where template = 'HP3' and quoted(line) <> ''
    group by all
    having arg_max(regexp_full_match(line, 'I approve .*|.* has my approval\.|Consider .* approved\.'), sent)
),

departures as (
    select terms.*, (
        select max(email_id)
        from lines inner join staff on address = sender
        where lines.task = terms.task and first_name = terms.lead and terms.said['leaver'] = slot(
            line, 'I confirm that (\w+) is leaving .*|This is to confirm the departure of (\w+)\.|Confirmed: (\w+) leaves .*'
        )
    ) as confirmation
    from terms
    where template = 'HP4'
)

-- HP1
select task, set_customer(customer_id, 'status', 'Lost') as action
from terms
inner join clients on owner = who['owner']
where template = 'HP1' and status = 'Proposal'
    and not contains(coalesce(notes, ''), hold) and product_interest <> product and last_contact_date::date < today() - wait

union all -- HP2
select task, book(said['title'], who['guest'], min(moment), 60)
from (select *, unnest(range(first_day::timestamp, last_day + interval 1 day, interval 30 minutes)) as moment from terms where template = 'HP2')
where moment::time between '09:00' and '17:00' and dayname(moment) <> barred
    and (select count(*) from meetings where day = moment::date) <= most
    and not exists (from meetings where starts < moment + interval 1 hour + margin and moment < ends + margin)
group by task, said, who

union all -- HP3
select distinct task, set_task(id, 'list_name', 'Completed')
from terms
inner join jobs using (task)
inner join approvals using (task, task_name)
where list_name = 'In Review' and sender <> assignee
    and (select count(*) from own('sandbox.visits') where date_of_visit::date = watched_day) <= threshold

union all -- HP4
select task, forward(coalesce(confirmation, policy), address)
from departures inner join staff on first_name = if(confirmation is null, fallback, successor)
union all
select task, set_task(id, 'assigned_to_email', address)
from departures
inner join jobs using (task)
inner join staff on first_name = if(list_name = 'Backlog', backlog_heir, other_heir)
where confirmation is not null and assignee = who['leaver'] and list_name <> 'Completed'
union all
select task, cancel(event_id)
from departures inner join meetings on participant_email = who['leaver']
where confirmation is not null and contains(event_name, code) and day >= today()
