-- Changes a customer's address.
-- @param customer_id text
-- @param address text The street and number.
update customers set address = $address where customer_id = $customer_id
