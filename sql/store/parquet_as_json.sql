select coalesce(string_agg(to_json(file)::varchar, chr(10) order by place), '')
from (select file, row_number() over () as place from read_parquet($1, hive_partitioning = false) as file)
