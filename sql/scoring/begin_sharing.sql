-- Narrows the `scoring` views to the episodes that have a replay of their own.
set variable is_sharing_verdicts = true;
set variable scored_keys = (
    select [min(key_id), max(key_id)] from internal.episodes where internal.is_being_scored(episode_id)
);
