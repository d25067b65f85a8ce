-- The rows of the view $1 for the suite $2 and, if it has a `rules` column, the rule set $3.
select chosen.*
from query_table($1) as chosen
natural join (select $2 as suite, $3 as rules)
order by all
