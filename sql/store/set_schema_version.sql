update internal.state set schema_version = $1
