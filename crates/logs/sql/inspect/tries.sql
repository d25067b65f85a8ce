-- A retry's log repeats the samples that its earlier tries finished, so only the latest log of a run counts.
-- Copies of one log that were made while it ran, or before it was scored again, start at the same time. Their keys end in the time
-- of an earlier event or, if they record no events, they have fewer scores.
with ranked as (
    select part_id, row_number() over (partition by run_id order by run_key desc, count(score) desc, part_id desc) as place
    from internal.parts
    left join internal.episodes using (part_id)
    left join internal.scores using (episode_id)
    -- A log that came in a bundle has another reader.
    where harness = 'inspect'
    group by part_id, run_id, run_key
)

update internal.parts
set is_passed_over = place > 1
from ranked
where parts.part_id = ranked.part_id;
