-- The Knowledge Graph's operations. Each step of a variable's tree makes a table of nodes, and of the values that
-- `argmax` or `argmin` gave them. Tables and not views, so that DuckDB knows how few rows it has to look up.

-- name: begin_import
-- An object is an id, or a literal in quotes with its language or datatype after them.
create table unsorted (subject varchar not null, predicate varchar not null, object varchar not null)

-- name: finish_import
-- In this order, a lookup by subject passes over nearly all of the file.
create table data.triples as select * from unsorted order by subject;

-- The first instant of a period, in microseconds. Upstream's database gives every date the zone -08:00.
create macro data.instant(date) as
    epoch_us(try(make_timestamp(
        date.year::bigint, coalesce(try_cast(date.month as bigint), 1), coalesce(try_cast(date.day as bigint), 1),
        coalesce(try_cast(date.hour as bigint), 0), coalesce(try_cast(date.minute as bigint), 0), coalesce(try_cast(date.second as double), 0)
    ))) - 60000000 * case date.zone
        when '' then -480
        when 'Z' then 0
        else (date.zone[1] || '1')::bigint * (60 * date.zone[2:3]::bigint + date.zone[5:6]::bigint)
    end;

-- name: begin_query
-- Up to so many nodes, a join reads only the row groups that can hold them. Past that, it reads the whole graph.
set dynamic_or_filter_threshold = 2000

-- name: entity
create temporary table {output} as
select $1::varchar as node, null::struct(rank integer, whole hugeint, fraction float, text varchar) as value

-- name: hop
create temporary table {output} as
select distinct object as node, value from {input} inner join data.triples on subject = node where predicate = $1

-- name: intersection
create temporary table {output} as
select distinct node, coalesce(first.value, second.value) as value from {input} as first inner join {other} as second using (node)

-- name: values
-- Gives each node its values of the attribute $1, whose range is $2, as keys that sort as upstream's server sorts.
-- What does not parse comes first, and upstream's quirk puts dates before Christ last.
create temporary table {output} as
with texts as (
    select distinct node, regexp_replace(object, '(?s)^"(.*)"[^"]*$', '\1') as text
    from {input} inner join data.triples on subject = node
    where predicate = $1
),

parsed as (
    select
        *,
        case $2
            when 'type.int' then try_cast(regexp_extract(text, '^[+-]?\d+$') as hugeint)
            when 'type.datetime' then try(data.instant(regexp_extract(
                text,
                '^(-?\d{4,})(?:-(\d\d)(?:-(\d\d)(?:T(\d\d)(?::(\d\d)(?::(\d\d(?:\.\d+)?))?)?)?)?)?(Z|[+-]\d\d:\d\d)?$',
                ['year', 'month', 'day', 'hour', 'minute', 'second', 'zone']
            )))
        end as whole,
        if($2 = 'type.float', try_cast(text as float), null) as fraction
    from texts
)

select node, {
    'rank': case when whole is null and fraction is null then 0 when $2 = 'type.datetime' and text[1] = '-' then 2 else 1 end,
    'whole': coalesce(whole, 0),
    'fraction': coalesce(fraction, 0),
    'text': if(whole is null and fraction is null, text, '')
} as value
from parsed

-- name: members
-- $1 is a JSON list of the ids at the tree's leaves, and $2 says whether the largest or the smallest value wins.
-- Upstream's quirk: a node that is not allowed comes back if it ties with the best that is.
create temporary table members as
with allowed as (
    select * from {input}
    where not list_contains(from_json($1, '["varchar"]'), node)
        and regexp_extract(lower(node), '(?s)^".*"@([a-z]+)[^"]*$', 1) in ('', 'en')
)

select node from allowed where value is null
union
select node from {input} where value = (select if($2, max(value), min(value)) from allowed)

-- name: spellings
-- Upstream's server cuts an answer at 50,000.
select regexp_replace(node, '(?s)^"(.*)"[^"]*$', '\1') from members order by node limit 50000

-- name: count
select count(*)::varchar from members

-- name: predicates
select distinct predicate from members inner join data.triples on subject = node
