-- What was read by an earlier version than the JSON object $1 gives for its kind, outside the sources $2 and $3.
-- Only its own workspace reads a registry, a rule set or labels.
select *
from internal.source_files
where reader_version < ($1::json ->> kind)::integer and source not in ($2, $3) and kind not in ('models', 'rules', 'episode_labels')
order by source, path
