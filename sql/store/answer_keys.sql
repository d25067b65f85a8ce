select key_id, domain, task_id, task, key_error from internal.tasks where suite_id = $1 order by key_id
