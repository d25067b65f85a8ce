select coalesce(max(call_id) + 1, 0) from internal.distinct_calls
