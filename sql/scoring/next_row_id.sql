select coalesce(max(row_id) + 1, 0) from internal.rows
