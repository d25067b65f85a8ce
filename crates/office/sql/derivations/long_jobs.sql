-- HL1
select task, set_customer(customer_id, 'assigned_to_email', who[if(product_interest in ('Software', 'Hardware'), 'first', 'second')]) as action
from asked
inner join clients on owner = who['owner']
where template = 'HL1' and status in ('Lead', 'Qualified', 'Proposal')

union all -- HL2
select task, cancel(event_id)
from asked
inner join meetings on day between first_day and last_day and participant_email in (who['first'], who['second'])
where template = 'HL2'
qualify starts > min(starts) over (partition by task, participant_email, date_trunc('week', day))

union all -- HL3
select task, act('email.delete_email', map {'email_id': email_id})
from posts
where template = 'HL3' and sender = who['sender']
qualify sent < max(sent) over (partition by task, date_trunc('month', day))

union all -- HL4: the nth lead fills the nth lowest of the places that the three have free.
select task, set_customer(customer_id, 'assigned_to_email', taker)
from (
    select task, customer_id, row_number() over (partition by task order by follow_up_by) as nth
    from asked inner join clients on owner = who['owner']
    where template = 'HL4' and status = 'Lead'
)
inner join (
    select task, taker, row_number() over (partition by task order by num_leads + extra, taker) as nth
    from (
        select task, owner as taker, count(*) as num_leads
        from asked inner join clients on owner in (who['first'], who['second'], who['third'])
        where template = 'HL4' and status = 'Lead'
        group by all
    )
    cross join range(100) as more (extra)
) using (task, nth)
