create or replace view models as
-- A workspace's value overrides ours, cell by cell. The columns are spelt out, since DuckDB's releases differ on `columns(*)` in a filter.
select
    model,
    arg_max(label, precedence) as label,
    arg_max(report_order, precedence) as report_order,
    arg_max(vendor, precedence) as vendor,
    arg_max(open_weights, precedence) as open_weights,
    arg_max(release_date, precedence) as release_date,
    arg_max(provider, precedence) as provider,
    arg_max(model_id, precedence) as model_id,
    arg_max(supports_temperature, precedence) as supports_temperature,
    arg_max(input_usd_per_mtok, precedence) as input_usd_per_mtok,
    arg_max(output_usd_per_mtok, precedence) as output_usd_per_mtok,
    arg_max(price_note, precedence) as price_note,
    arg_max(api, precedence) as api,
    arg_max(openrouter_id, precedence) as openrouter_id,
    arg_max(cached_read_usd_per_mtok, precedence) as cached_read_usd_per_mtok,
    arg_max(cache_write_usd_per_mtok, precedence) as cache_write_usd_per_mtok,
    arg_max(reasoning_api, precedence) as reasoning_api,
    arg_max(retirement_date, precedence) as retirement_date
from (select *, if(source is null, -1, rowid) as precedence from internal.models)
where source is null or source not in (select source from internal.source_files where kind = 'models' and path = 'prices.csv')
group by model
order by report_order, model;

-- Where a row of `source_files` is. A file that was imported by itself is its own source.
create or replace macro internal.location(source, path) as case
    when source = '.' then path
    when ends_with(source, '/' || regexp_replace(path, '(#[^#/]*)+$', '')) or ends_with(source, '/' || path) then source
    else source || '/' || path
end;

create or replace view sources as
select
    source_files.source,
    source_files.path,
    source_files.kind,
    coalesce(parts.suite, suites.suite) as suite,
    parts.run_id,
    source_files.problem
from internal.source_files
left join (select distinct content_id, suite, run_id from internal.parts) as parts using (content_id)
left join internal.suites on content_id = suite_id;
