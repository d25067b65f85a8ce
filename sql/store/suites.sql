select
    suite_id,
    suite,
    wanted_name,
    suite_hash,
    requests_hash,
    internal.upstream_version(suite_hash) as upstream_version,
    clock,
    mail_domain,
    suite_id in (select content_id from internal.holdings where content_id is not null) as is_held
from internal.suites
order by suite_id
