-- Narrows the `scoring` views to the episodes that have a replay of their own.
set variable is_sharing_verdicts = true
