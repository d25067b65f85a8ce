-- Of the pairs of a source and a path in the JSON list $1, those whose results another had first, with that one.
with holders as (
    select
        content_id,
        [source, path] in (select unnest(from_json($1, '[["varchar"]]'))) as is_new,
        internal.location(source, path) as location
    from internal.source_files
    where kind in ('results', 'samples') and content_id is not null
)

select distinct location as copy, first(location) over (partition by content_id order by is_new, location) as original
from holders
qualify is_new and copy <> original
order by all
