with duplicates as (
    select task, newer.customer_id as kept, newer.customer_phone as kept_phone, older.customer_id as dropped, older.customer_phone as dropped_phone
    from asked
    inner join clients as newer on ends_with(newer.customer_name, ' ' || said['surname'])
    inner join clients as older on older.customer_email = newer.customer_email and older.last_contact_date < newer.last_contact_date
    where template = 'HN3'
)

-- HN1
select task, cancel(event_id) as action
from asked
inner join jobs using (task)
inner join staff on address = assignee
inner join meetings on participant_email = assignee
where template = 'HN1' and first_name = said['name'] and list_name = 'In Review' and day >= today()

union all -- HN2
select task, set_customer(customer_id, 'status', 'Won')
from lines
inner join clients on customer_name = said['customer']
where template = 'HN2' and sender = who['sender']
    and product_interest = slot(line, '.* has signed for (\w+)\. .*|We have a signature from .*, for (\w+)\.|The (\w+) deal with .*')
    and customer_phone[-4:] = regexp_extract(line, '\d{4}')

union all -- HN3
select task, act('customer_relationship_manager.delete_customer', map {'customer_id': dropped}) from duplicates
union all
select task, set_customer(kept, 'customer_phone', dropped_phone) from duplicates where kept_phone is null and dropped_phone is not null

union all -- HN4
select task, forward(arg_max(email_id, sent), who['name'])
from posts
inner join clients on customer_email = sender
where template = 'HN4' and customer_name = said['customer'] and owner = who['owner'] and ends_with(subject, 'quote')
group by task, who
