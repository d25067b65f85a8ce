-- Another workspace's rule set of the same name is read again when that one is next used.
delete from internal.holdings where kind = 'rules' and path = $2 and source <> $1
