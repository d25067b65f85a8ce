select * from query_table($1) limit 0
