-- A file that cannot be read keeps its rows, for the sake of what they matched, but none of them counts.
create or replace view internal.current_labels as
select * from internal.labels
where source in (select source from internal.source_files where kind = 'episode_labels' and problem is null);

create or replace view labels as
select distinct episode_id, label, note, suite, task_set, run_id, model, task_id, trial
from (select unnest(episode_ids) as episode_id, label, note from internal.current_labels where problem is null)
inner join internal.counted_episodes using (episode_id);

create or replace view unmatched_labels as
select source, line, run, task_id, trial, label, note, problem
from internal.current_labels
where problem is not null
order by source, line;
