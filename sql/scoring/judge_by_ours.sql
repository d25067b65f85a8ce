-- Runs our three rule sets, each given as its name and its query.
insert into internal.verdicts
select $1, episode_id, correct, unwanted_side_effects from query($2)
union all
select $3, episode_id, correct, unwanted_side_effects from query($4)
union all
select $5, episode_id, correct, unwanted_side_effects from query($6)
order by 1, 2
