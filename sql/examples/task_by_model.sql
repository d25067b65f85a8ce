-- Who solved what? One row for each task, and one column for each run on the leaderboard.
pivot (
    select suite, task_id, model || ' (' || tool_selection || ')' as run, correct
    from verdicts
    where rules = '2026' and run_id in (select run_id from leaderboard where is_complete)
)
on run
using bool_and(correct)
order by suite, task_id
