-- Cancels an order.
-- @param order_id text
update orders set status = 'cancelled' where order_id = $order_id
