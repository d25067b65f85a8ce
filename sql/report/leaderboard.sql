select * exclude (place) from internal.selected_runs($1::json) order by place
