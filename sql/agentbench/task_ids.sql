select distinct on (task, sample_index) task_id
from agentbench.samples
where $1 in (run_id, run_id || '/' || task) and is_latest
order by task, len(sample_index), sample_index
