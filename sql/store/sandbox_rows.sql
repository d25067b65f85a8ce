select * from internal.sandbox_rows where suite_id = $1 order by position
