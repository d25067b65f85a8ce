with enquiries as (
    select task, said, owner, follow_up_by::date as follow_up
    from lines
    inner join clients on customer_name = slot(line, 'Could you look into the account of (.*)\?|(.*) has been asking for a call\.|I am worried about our customer (.*)\.')
    where template = 'HM1' and sender = (select arg_max(participant_email, starts) from meetings where meetings.day = dates_in(said['date'])[1])
),

worst_days as (
    select task, arg_min(day, share) as worst_day
    from asked
    inner join (select date_of_visit::date as day, avg(user_engaged::integer) as share from own('sandbox.visits') group by all)
        on day between first_day and last_day
    where template = 'HM2'
    group by task
),

lost as (
    select task, customer_name
    from lines
    inner join clients on customer_name = slot(line, '(.*) is down as \w+\.|For (.*) I have \w+\.|My sheet shows (.*) as \w+\.')
    where template = 'HM3' and sender = who['sender'] and status = 'Lost'
)

-- HM1
select task, book(said['title'], owner, min(moment), 30) as action
from (select *, follow_up + to_minutes(unnest(range(540, 1080, 30))) as moment from enquiries)
where not exists (from meetings where starts < moment + interval 30 minutes and moment < ends)
group by task, said, owner

union all -- HM2
select task, set_task(task_id, 'list_name', 'In Progress')
from lines
inner join worst_days using (task)
inner join staff on first_name = slot(line, '(\w+) is on call on .*|On .*, the pager is with (\w+)\.|The shift of .* goes to (\w+)\.')
inner join own('sandbox.project_tasks') on assigned_to_email = address
where dates_in(line)[1] = worst_day and list_name = 'In Review'

union all -- HM3
select task, act('project_management.delete_task', map {'task_id': task_id})
from lost inner join own('sandbox.project_tasks') on contains(task_name, customer_name)
where list_name <> 'Completed'
union all
select task, cancel(event_id) from lost inner join meetings on contains(event_name, customer_name) where day >= today()

union all -- HM4, whose actions sort by address.
select distinct task, act('email.send_email', map {'recipient': assignee, 'subject': said['subject'], 'body': said['body']})
from asked
inner join jobs using (task)
where template = 'HM4' and list_name <> 'Completed' and due < today()
    and not exists (from posts where posts.task = asked.task and sender = assignee and day >= dates_in(asked.said['since'])[1])
    and not exists (from meetings where participant_email = assignee and day between first_day and last_day)
