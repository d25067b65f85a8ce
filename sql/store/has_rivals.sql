-- Whether anything could be a copy of something else, or belong to another batch. If not, those steps are spared.
select count(*) > count(distinct (content_id)) or count(file_id) > count(distinct (suite_id, model, tool_selection, domain)) filter (file_id is not null)
    or count(batch) > 0
from internal.holdings
left join internal.results_files on content_id = file_id
where kind in ('results', 'samples')
