-- Makes an episode's database behave like MySQL. A macro names each argument once where it can,
-- since nested calls would otherwise grow exponentially.
set default_collation = 'nocase.noaccent';
set default_null_order = 'nulls_first_on_asc_last_on_desc';
set ieee_floating_point_ops = false;

-- The longest numeric prefix, or else 0.
create macro as_number(x) as 0 + try_cast(
    regexp_replace(x::varchar, '(?s)^\s*([-+]?)((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)?.*', '\10\2') as double
);
create macro as_integer(x) as trunc(as_number(x))::bigint;
create macro as_bit(x) as x::integer;
create macro as_written(x) as x::varchar;
create macro as_text(x) as regexp_replace(x::varchar, '\.0$', '');
create macro as_time(x) as try_cast(x::varchar as timestamp);
create macro as_plain(x) as strip_accents(x::varchar) collate "binary";

create macro as_key(x) as lower(as_plain(x));
create macro without_leading(x, part) as regexp_replace(x::varchar, '^(?:' || regexp_escape(part) || ')+', '');
create macro without_trailing(x, part) as regexp_replace(x::varchar, '(?:' || regexp_escape(part) || ')+$', '');

create macro mysql_char(x) as chr(x::integer);
create macro mysql_curdate() as today();
create macro mysql_database() as 'main';
create macro mysql_date(x) as x::date;
create macro mysql_date_add(x, period) as x + period;
create macro mysql_date_format(x, shape) as strftime(x, shape);
create macro mysql_date_sub(x, period) as x - period;
create macro mysql_datediff(later, earlier) as later::date - earlier::date;
create macro mysql_dayofweek(x) as dayofweek(x) + 1;
create macro mysql_find_in_set(x, items) as coalesce(list_position(string_split(as_key(items), ','), as_key(x)), 0);
create macro mysql_format(x, places) as format('{:,.' || least(places, 30) || 'f}', x::double);
create macro mysql_instr(x, part) as instr(lower(x), lower(part));
create macro mysql_isnull(x) as (x is null)::integer;
create macro mysql_left(x, size) as left(x, greatest(size, 0));
create macro mysql_right(x, size) as right(x, greatest(size, 0));
create macro mysql_length(x) as strlen(x);
create macro mysql_locate(part, x) as mysql_instr(x, part),
    (part, x, start) as coalesce(nullif(mysql_instr(x[start:], part), 0) + start - 1, 0);
create macro mysql_log(x) as ln(x), (base, x) as log(base, x);
create macro mysql_mod(x, divisor) as x % divisor;
create macro mysql_now() as now()::timestamp(0);
create macro mysql_rand() as random();
create macro mysql_regexp_like(x, pattern) as regexp_matches(x::varchar collate "binary", pattern, 'i');
create macro mysql_regexp_replace(x, pattern, other) as regexp_replace(
    x::varchar collate "binary", pattern, regexp_replace(other, '\$(\d)', '\\\1', 'g'), 'gi'
);
create macro mysql_regexp_substr(x, pattern) as regexp_extract_all(x::varchar collate "binary", pattern, 0, 'i')[1];
create macro mysql_replace(x, part, other) as replace(x::varchar collate "binary", part::varchar collate "binary", other::varchar collate "binary");
create macro mysql_round(x) as round(x), (x, places) as round(x, places::integer);
create macro mysql_lpad(x, size, pad) as lpad(x, size::integer, pad);
create macro mysql_rpad(x, size, pad) as rpad(x, size::integer, pad);
create macro mysql_substring_index(x, separator, n) as array_to_string(
    string_split(x::varchar collate "binary", separator)[if(n < 0, n, 1):if(n < 0, -1, n)], separator
);
create macro mysql_time_to_sec(x) as epoch(try_cast(regexp_replace(x, '^(\d+:\d+)(\.\d*)?$', '\1:00') as interval))::bigint;
create macro mysql_truncate(x, places) as trunc(x, places::integer);
create macro mysql_version() as '8.4';

set lock_configuration = true;
