-- Runs our three rule sets, each given as its name and its query, on the episodes that have a replay of their own.
create or replace temporary table judged as
select $1::varchar as rules, episode_id, correct, unwanted_side_effects from query($2)
union all
select $3, episode_id, correct, unwanted_side_effects from query($4)
union all
select $5, episode_id, correct, unwanted_side_effects from query($6)
