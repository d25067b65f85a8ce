-- A suite that was edited stays only for the runs that no longer fit it, under a longer name.
update internal.suites set suite = wanted_name || '-' || left(suite_hash, 8) where suite_id = $1
