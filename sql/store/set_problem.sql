update internal.holdings set problem = $3 where source = $1 and path = $2
