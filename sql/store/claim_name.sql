update internal.suites
set suite = wanted_name
where suite_id = $1 and wanted_name not in (select suite from internal.suites)
