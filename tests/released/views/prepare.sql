-- What the snapshots' statements share. It must run in the released binary as well as in today's.
create temp table snapshot (part varchar, num_rows bigint, digest varchar, column_digests varchar);

-- Ids hold only within one store, so each is replaced by what it stands for.
create temp table episode_names as
select episode_id as named_id, concat_ws('/', run_id, task_id, trial) as episode_name from episodes;

create temp table row_contents as
select row_id as content_id, concat(table_name, cells::varchar) as row_content from scoring.rows;

create temp macro name_of_episode(id) as (select any_value(episode_name) from episode_names where named_id = id);

create temp macro content_of_row(id) as (select any_value(row_content) from row_contents where content_id = id);

-- The small step keeps a sum that ends in a 5 from being rounded up or down by the order of its terms.
create temp macro rounded(number) as round(number + 1e-10, 6);

-- JSON, whatever the order of its keys.
create temp macro sorted_json(document) as (
    select list(concat(fullkey, '=', atom) order by fullkey) from json_tree(document)
);

-- A digest of some values, whatever their order. Null and the empty text differ.
create temp macro digest_of(value, num_digits) as
left(md5(concat(sum(md5_number_lower([value]::varchar)))), num_digits);
