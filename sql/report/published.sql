select * from published_results
