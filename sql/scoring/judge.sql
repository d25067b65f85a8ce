-- Runs the rule set $1. `query` takes one select and nothing else, so a rule set cannot write.
create or replace temporary table judged as
select episode_id::bigint as episode_id, correct, unwanted_side_effects
from query($1)
where internal.is_being_scored(episode_id)
