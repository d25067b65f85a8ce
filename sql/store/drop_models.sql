delete from internal.models where source = $1
