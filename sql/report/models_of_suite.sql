select distinct model from runs where suite = coalesce($1, suite) order by model
