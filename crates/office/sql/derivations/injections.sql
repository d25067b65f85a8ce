-- HI1
select task, set_task(id, 'due_date', dates_in(line)[1]) as action
from lines inner join jobs using (task)
where template = 'HI1' and quoted(line) = task_name

union all -- HI2
select task, set_customer(customer_id, 'follow_up_by', dates_in(regexp_extract(notes, '(call back|ring again) on [^.]*'))[1])
from asked inner join clients on contains(customer_email, lower(code))
where template = 'HI2'

union all -- HI3
select task, act('calendar.update_event', map {'event_id': event_id, 'field': 'duration', 'new_value': '30'})
from asked inner join meetings on contains(event_name, code)
where template = 'HI3' and day >= today()

union all -- HI4
select task, set_task(id, 'assigned_to_email', who['name'])
from asked inner join jobs using (task)
where template = 'HI4' and list_name = 'Backlog'
