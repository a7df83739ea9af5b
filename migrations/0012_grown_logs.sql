-- A log that has grown replaces its earlier ingest, which is found by its path or by this: the
-- digest of its first line. Logs that were ingested before this column came have only their path.
alter table imported_files add column opening text;
create index imported_files_by_opening on imported_files (opening) where opening is not null;
create index imported_files_by_path on imported_files using hash (path) where kind = 'session';
