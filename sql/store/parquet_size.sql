select sum(strlen(to_json(file)))::bigint from read_parquet($1, hive_partitioning = false) as file
