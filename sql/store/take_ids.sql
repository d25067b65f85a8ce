update internal.state set next_id = next_id + $1::bigint returning next_id - $1::bigint
