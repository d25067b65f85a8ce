update internal.tasks set key_error = $3 where suite_id = $1 and task_id = $2
