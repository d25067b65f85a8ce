-- Counting is enough to notice a store that was left short, and costs a command next to nothing.
select
    count(*) = (select count(*) from internal.flags)
    and count(*) * (select count(*) from internal.rule_sets) = (select count(*) from internal.scores where is_verdict)
from internal.episodes
semi join (from internal.parts where suite_id is not null) using (part_id)
