-- A search between two commits that somebody has asked a server for.
create table bisection_orders (
    id         bigint generated always as identity primary key,
    scenario   text not null,
    good       text not null,
    bad        text not null,
    hosts      text[] not null,
    state      text not null default 'queued'
               check (state in ('queued', 'running', 'finished', 'cancelled', 'error')),
    -- The round of its latest probe.
    probe      bigint references rounds,
    bisection  bigint references bisections,
    reason     text,
    created_at timestamptz not null default now(),
    ended_at   timestamptz,
    check ((state = 'finished') = (bisection is not null)),
    check ((state in ('queued', 'running')) = (ended_at is null))
);
create index bisection_orders_open on bisection_orders (id) where ended_at is null;
