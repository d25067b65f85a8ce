select distinct model from internal.named_runs where suite = coalesce($1, suite) order by model
