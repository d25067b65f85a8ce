select table_name, format('CREATE TABLE `{}` ({})', table_name, string_agg(
    format('`{}` {}', column_name, if(data_type = 'VARCHAR', 'text', lower(data_type))), ', ' order by ordinal_position
))
from information_schema.columns
where table_name = $1
group by table_name
