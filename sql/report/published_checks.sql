select * from published_checks order by model, domain_order(domain), suite
