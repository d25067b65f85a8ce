select distinct on (task, sample_index) task_id from agentbench.samples where run_id = $1 and is_latest order by task, len(sample_index), sample_index
