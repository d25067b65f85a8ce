select true from internal.holdings where source = $1
