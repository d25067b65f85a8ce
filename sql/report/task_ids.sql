select task_id from tasks where suite = $1 order by domain_order(domain), len(task_id), task_id
