-- Of a journal and the copies and results files made from it, every source gets the fullest.
with fullest as (
    select
        part_id,
        first(part_id) over (
            -- An earlier release's store or bundle has a training set's company as a suite of its own.
            partition by if(starts_with(ground_truth_version, 'train-') and starts_with(domain, 'company'), null, suite_id), instance, domain
            order by num_episodes desc, suite_id in (select suite_id from internal.companies) desc, is_journal desc, part_id desc
        ) as best_id
    from internal.results_files
    where instance is not null and part_id in (select content_id from internal.source_files)
)

update internal.source_files
set content_id = best_id
from fullest
where content_id = part_id and part_id <> best_id
returning path
