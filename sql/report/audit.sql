select * from audit where suite = coalesce($1, suite) order by suite, severity, finding, task_id
