-- Whether anything could be a copy of something else, or belong to another batch. If not, those steps are spared.
select
    count(*) > count(distinct content_id)
    or count(part_id) > count(distinct (suite_id, model, tool_selection, domain)) filter (part_id is not null)
    or count(instance) > count(distinct (instance, domain)) filter (instance is not null)
    or count(batch) > 0
from internal.source_files
left join (from internal.parts where suite_id is not null) using (content_id)
where kind in ('results', 'samples')
