alter table rounds
    -- The change that it qualifies. Lists show this, and a plan is too large to read for each row.
    add column refs     jsonb generated always as (plan #> '{change,refs}') stored,
    -- Its commit's first parent, if it feeds the history. Depths alone cannot tell a rewritten branch.
    add column parent   text,
    -- For a probe, the round whose regression is being bisected, if a round asked for that.
    add column probe_of bigint references rounds;
create index rounds_by_depth on rounds (depth) where feeds_history or purpose = 'bisection';
create index rounds_probing on rounds (probe_of) where probe_of is not null;

-- With these two, a page of many rounds need not read the cases of their sets.
create index cells_plain on cells (round) where case_id is null;
create index cells_without_result on cells (round, scenario) where outcome in ('blocked', 'error');

-- The job that was lost or taken back, whose place this one has taken.
alter table jobs add column restart_of bigint;

-- As much of a line that has not ended as can hold no secret.
alter table live_outputs add column unfinished text not null default '';

alter table pull_requests
    -- Why its state is what it is, if it has no round to say so.
    add column explanation text,
    -- Where its commits were fetched from.
    add column clone_url   text,
    -- A rerun of its round, which the next look puts in that one's place.
    add column rerun       bigint references rounds;

-- At most one row: how the latest poll of GitHub went.
create table github_polls (
    only_row    boolean primary key default true check (only_row),
    answered_at timestamptz,
    trouble     text
);

-- A change that `muster qualify` could make no round of.
create table conflicting_changes (
    head       text not null,
    base       text not null,
    conflicts  jsonb not null,
    created_at timestamptz not null default now(),
    primary key (head, base)
);

alter table sessions
    -- By the log's own clock, if it has one.
    add column started_at timestamptz,
    -- False until its log has been read for that, and for its long failures.
    add column is_indexed boolean not null default false;
alter table sessions alter column is_indexed set default true;
create index sessions_to_index on sessions (number) where not is_indexed;

-- What `tool_calls.reason` or `turns.error` has only the start of, for as long as the log is kept.
create table long_failures (
    session text not null references sessions on delete cascade,
    turn    integer not null,
    -- 0 for the model server's error.
    call    integer not null,
    text    text not null,
    primary key (session, turn, call)
);
