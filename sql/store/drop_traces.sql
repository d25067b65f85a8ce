delete from internal.traces where source = $1 and path = $2
