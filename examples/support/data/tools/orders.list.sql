-- Lists a customer's orders.
-- @param customer_id text
select * from orders where customer_id = $customer_id order by order_id
