-- Of a journal and the copies and results files made from it, every holder gets the fullest.
with fullest as (
    select
        file_id,
        first(file_id) over (
            partition by suite_id, instance, domain order by num_episodes desc, is_journal desc, file_id desc
        ) as best_id
    from internal.results_files
    where instance is not null and file_id in (select content_id from internal.holdings)
)

update internal.holdings
set content_id = best_id
from fullest
where content_id = file_id and file_id <> best_id
returning path
