select * from internal.holdings where source = $1 order by path
