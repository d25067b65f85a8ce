update internal.state set next_id = next_id + $1
