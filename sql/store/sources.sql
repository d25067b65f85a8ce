select * from sources order by source, path
