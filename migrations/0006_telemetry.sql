-- A traced round, until the collector has all of its spans.
create table traces (
    round      bigint primary key references rounds,
    id         uuid not null default gen_random_uuid(),
    -- Where the export goes on: after this many spans of this job. Job 0 is the round itself.
    sent_job   bigint not null default 0,
    sent_spans integer not null default 0
);

alter table attempts add column graded_at timestamptz;

alter table jobs add column queued_at timestamptz not null default now();

-- The rounds that speak for the branch.
create index rounds_of_branch on rounds (coalesce(suite, ''), number)
    where at_tip and not partial and verdict is not null;
