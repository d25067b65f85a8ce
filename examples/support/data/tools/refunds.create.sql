-- Pays an order's price back. Each call pays it again.
-- @param order_id text
-- @param reason text Why, in a few words.
select error('there is no such order') where $order_id not in (select order_id from orders);
insert into refunds
select (select count(*) + 1 from refunds), order_id, price, $reason from orders where order_id = $order_id
