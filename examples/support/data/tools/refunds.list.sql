-- Lists the refunds that have been paid on an order.
-- @param order_id text
select * from refunds where order_id = $order_id order by refund_id
