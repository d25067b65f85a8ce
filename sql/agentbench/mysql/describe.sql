select column_name, if(data_type = 'VARCHAR', 'text', lower(data_type)), is_nullable, '', column_default, ''
from information_schema.columns
where table_name = $1
order by ordinal_position
