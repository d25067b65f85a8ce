update internal.state set engine_hash = $1, fixed_characters = $2
