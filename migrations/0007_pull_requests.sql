-- How a change compared with its base, as of the end of its round.
create table comparisons (
    round      bigint primary key references rounds,
    comparison jsonb not null
);

create table pull_requests (
    number       bigint primary key,
    -- When to ask GitHub how it stands. Null while there is no news of it.
    look_at      timestamptz,
    -- These two tell a look whether news came, or another look ended, while it was at work.
    hints        bigint not null default 0,
    looks        bigint not null default 0,
    -- Why the last look failed.
    trouble      text,
    -- As GitHub last gave them.
    title        text not null default '',
    author       text not null default '',
    head         text,
    base         text not null default '',
    -- A digest of more of that, by which a poll tells whether there is news.
    stamp        text not null default '',
    state        text not null default 'new'
                 check (state in ('new', 'ignored', 'held', 'running', 'judged', 'cancelled',
                                  'conflicting', 'unaffected', 'refused', 'closed')),
    round        bigint references rounds,
    -- Every comment up to this id has been read for commands.
    read_through bigint not null default 0,
    -- The id of Muster's own comment.
    comment      bigint
);
create index pull_requests_open on pull_requests (number) where state <> 'closed' or look_at is not null;

create table approvals (
    pull_request bigint not null references pull_requests,
    commit       text not null,
    -- A GitHub login, or null for an operator.
    approver     text,
    created_at   timestamptz not null default now(),
    primary key (pull_request, commit)
);

-- What GitHub has yet to be told. Writes with the same target go in order.
create table outbox (
    id           bigint generated always as identity primary key,
    pull_request bigint not null references pull_requests,
    target       text not null,
    write        jsonb not null,
    -- Goes into a new comment, by which that is found if GitHub's answer is lost.
    marker       uuid not null default gen_random_uuid(),
    tries        integer not null default 0,
    created_at   timestamptz not null default now(),
    due_at       timestamptz not null default now()
);

-- At most one row: until when GitHub has asked to be left alone.
create table github_pauses (
    only_row boolean primary key default true check (only_row),
    until    timestamptz not null
);
