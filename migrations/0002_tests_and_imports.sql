-- These two are derived from the report of the same digest, and can be rebuilt from it.
create table test_reports (
    id      text primary key references blobs,
    format  text not null,
    passed  integer not null,
    failed  integer not null,
    skipped integer not null
);

create table test_cases (
    report   text not null references test_reports on delete cascade,
    position integer not null,
    suite    text not null,
    name     text not null,
    outcome  text not null,
    message  text,
    seconds  double precision,
    primary key (report, position)
);

-- An ingested file, and where it belongs. Names are as the files gave them: the config's aliases
-- apply when they are read, so that adding one later needs no new ingest.
create table imported_files (
    id         bigint generated always as identity primary key,
    digest     text not null references blobs,
    kind       text not null check (kind in ('session', 'test_report', 'table')),
    path       text not null,
    -- Whether its compression broke off, so that only its start could be kept.
    cut        boolean not null,
    campaign   text not null,
    round      text,
    commit     text,
    host       text,
    scenario   text,
    -- The folders between its host's and itself, which tell like reports of one round apart.
    folder     text not null,
    created_at timestamptz not null default now()
);
create index imported_files_by_digest on imported_files (digest);
create index imported_files_by_round on imported_files (campaign, round);

-- A row of a result table.
create table imported_results (
    id         bigint generated always as identity primary key,
    file       bigint not null references imported_files,
    campaign   text not null,
    round      text not null,
    -- The same as a number, if it is one, which is what puts a campaign's rounds in order.
    number     bigint generated always as (case when round ~ '^[0-9]{1,18}$' then round::bigint end) stored,
    commit     text not null,
    host       text not null,
    scenario   text not null,
    -- From 1, among a table's rows for one cell that started in the same minute or have no time.
    attempt    integer not null,
    outcome    text not null,
    started_at timestamptz
);
create index imported_results_by_attempt on imported_results (round, host, scenario, attempt);
create index imported_results_by_round on imported_results (campaign, round);
create index imported_results_by_cell on imported_results (scenario, host, number);
