select file_id from internal.bench_files where content_hash = $1
