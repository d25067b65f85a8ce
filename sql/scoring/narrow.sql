-- Narrows the `scoring` views to the ids from $1 and below $2. Nulls widen them again.
set variable scored_ids = [$1::bigint, $2::bigint]
