select * from internal.results_files
