-- The least that any import must do: read the results files, whose columns are known, into a table.
create table results as
from read_csv(
    ?, auto_detect = false, header = true,
    columns = {task: 'varchar', function_calls: 'varchar', full_response: 'varchar'}
)
