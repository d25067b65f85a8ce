update internal.state set engine_hash = $1
