-- Near 0 or 1 the usual interval is too narrow, so the cautious one counts a template as one task.
select
    * exclude (place, t, is_wider),
    if(is_wider, wilson(completion_rate, num_templates, -t), null) as cautious_completion_low,
    if(is_wider, wilson(completion_rate, num_templates, t), null) as cautious_completion_high
from (
    select
        *,
        student_t_975(num_templates - 1) as t,
        is_completion_near_edge
        and num_templates < internal.effective_size(completion_rate, completion_error, num_tasks) as is_wider
    from internal.selected_runs($1::json)
)
order by place
