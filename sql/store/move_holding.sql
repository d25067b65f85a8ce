update internal.holdings set content_id = $3 where source = $1 and path = $2
