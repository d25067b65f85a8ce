-- Counting is enough to notice a store that was left short, and costs a command next to nothing.
select
    count(*) = (select count(*) from internal.flags)
    and count(*) * (select count(*) from internal.rule_sets) = (select count(*) from internal.verdicts)
from internal.episodes
