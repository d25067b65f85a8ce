select * from internal.tasks where suite_id = $1 order by key_id
