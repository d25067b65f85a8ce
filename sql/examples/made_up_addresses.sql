-- Which addresses do agents write to that are not in the company's directory?
with addresses as (
    select suite, lower(coalesce(arguments['recipient'], arguments['participant_email'])) as email_address
    from actions
    where outcome = 'ok'
)

select email_address, count(*) as num_calls
from addresses
anti join sandbox.directory using (suite, email_address)
where email_address is not null
group by all
order by num_calls desc, email_address
limit 20
