-- Training FSST takes longer than scoring does, and saves little beside dictionaries.
set disabled_compression_methods = 'fsst,dict_fsst';
-- A writer lets go straight after it commits, so a log would only be written twice.
set wal_autocheckpoint = '64KB';
