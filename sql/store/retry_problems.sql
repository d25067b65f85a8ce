-- A new suite may be the one that some workspace's results were waiting for.
update internal.holdings set fingerprint = '' where kind = 'results' and problem is not null
