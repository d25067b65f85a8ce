-- Sets up the database in which a suite's own SQL runs.
create schema before;
set lock_configuration = true;
