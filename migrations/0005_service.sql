-- Only a token's digest is kept, so a copy of the database admits nobody.
create table tokens (
    digest     text primary key,
    role       text not null check (role in ('host', 'viewer', 'operator')),
    name       text not null,
    created_at timestamptz not null default now()
);
create unique index tokens_by_holder on tokens ((role = 'host'), name);

create table schedules (
    -- Its cron line, time zone and suite.
    key           text primary key,
    -- Every firing up to this time has been dealt with.
    settled_until timestamptz not null default now(),
    last_round    bigint references rounds,
    -- Why the firing that is due has no round yet, and when that was last tried.
    trouble       text,
    tried_at      timestamptz
);

-- A round whose new regressions are to be bisected once it has ended.
create table bisection_requests (
    round bigint primary key references rounds
);

create table bisections (
    id         bigint generated always as identity primary key,
    scenario   text not null,
    good       text not null,
    bad        text not null,
    -- The round whose regression it explains. Null for one that `muster bisect` ran.
    round      bigint references rounds,
    found      jsonb not null,
    created_at timestamptz not null default now()
);
create index bisections_by_scenario on bisections (scenario, id);
create index bisections_by_round on bisections (round) where round is not null;

-- A change of verdict that the webhook has yet to hear of.
create table notices (
    round      bigint primary key references rounds,
    previous   text,
    created_at timestamptz not null default now(),
    due_at     timestamptz not null default now()
);

-- The end of what a running job has printed. It is only a view: the evidence comes later.
create unlogged table live_outputs (
    job     bigint primary key,
    -- How many bytes came before these.
    start   bigint not null,
    text    text not null,
    sent_at timestamptz not null default now()
);
