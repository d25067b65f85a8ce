with episode_writes as (
    select episode_id, task_id, hash(list(action order by position)) as writes_hash
    from actions
    where tool in ('WRITING_TOOLS')
    group by episode_id, task_id
),

-- One row for each episode whose writes no other episode of its task has.
unique_writes as (
    select task_id, writes_hash
    from episode_writes
    group by task_id, writes_hash
    having count(*) = 1
)

select count(*) as num_episodes from unique_writes
