select schema_version from internal.state
