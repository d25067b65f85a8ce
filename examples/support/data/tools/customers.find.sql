-- Finds customers by a part of their name or email address.
-- @param query text
select * from customers where contains(lower(name || ' ' || email), lower($query)) order by customer_id
