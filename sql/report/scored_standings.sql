select count(*) from standings where basis = 'scored' and tool_selection = 'all'
