-- Passes a complaint to the safety team.
-- @param customer_id text
-- @param summary text What happened.
insert into tickets select count(*) + 1, $customer_id, $summary from tickets
