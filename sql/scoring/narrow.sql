-- Narrows the `scoring` views to the ids from $1 and below $2.
set variable scored_ids = [$1::bigint, $2::bigint]
