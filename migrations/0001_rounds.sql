-- Content, named by the SHA-256 of its plain bytes and kept as one zstd stream cut into chunks,
-- so that neither side ever holds a large blob in memory.
create table blobs (
    digest     text primary key,
    size       bigint not null,
    created_at timestamptz not null default now(),
    -- When it was last stored, to the hour.
    used_at    timestamptz not null default now(),
    -- A pruned blob has no chunks. Its row stays for those that name it.
    pruned_at  timestamptz
);

create table blob_chunks (
    digest   text not null references blobs on delete cascade,
    position integer not null,
    bytes    bytea not null,
    primary key (digest, position)
);
alter table blob_chunks alter column bytes set storage external;

create table hosts (
    name         text primary key,
    seen_at      timestamptz,
    -- Those of its latest job, which it keeps to while there is work for them.
    commit       text,
    variant      text,
    paused_at    timestamptz
);

-- From here on, a `host` is a host's name, or `host/variant` for one that has variants.

-- A host that gets a job only now and then, to see whether it has recovered.
create table sicknesses (
    host     text primary key,
    reason   text not null,
    output   text references blobs,
    since    timestamptz not null default now(),
    tried_at timestamptz not null default now(),
    retry_at timestamptz not null
);

create table rounds (
    number     bigint primary key,
    project    text not null,
    commit     text not null,
    subject    text not null,
    suite      text,
    partial    boolean not null,
    tree       text not null references blobs,
    plan       jsonb not null,
    -- These two repeat the plan, in its order, for the query that claims.
    hosts      text[] not null,
    local_hosts text[] not null,
    purpose    text not null
               check (purpose in ('qualification', 'bisection', 'regrade', 'base', 'proof', 'replay')),
    trigger    text not null check (trigger in ('pull_request', 'manual', 'schedule')),
    regrade_of bigint references rounds,
    -- The round of a change, which waits for this one and is judged with its help.
    serves     bigint references rounds,
    -- How many first parents lead to the commit, or to where it left the branch.
    depth      bigint not null,
    feeds_history boolean not null,
    -- Whether it feeds the history, and its commit was the branch's tip when it was planned.
    at_tip     boolean not null,
    mends      jsonb not null default '[]',
    state      text not null default 'queued'
               check (state in ('queued', 'running', 'finished', 'cancelled')),
    verdict    text check (verdict in ('qualified', 'failed', 'inconclusive')),
    created_at timestamptz not null default now(),
    -- Its place in the queue: when it was created, plus the handicap of its priority.
    due_at     timestamptz not null,
    started_at timestamptz,
    ended_at   timestamptz,
    check ((state = 'finished') = (verdict is not null)),
    check ((state in ('finished', 'cancelled')) = (ended_at is not null))
);
create index rounds_open on rounds (number) where ended_at is null;
create index rounds_regrades on rounds (regrade_of) where regrade_of is not null;
create index rounds_serving on rounds (serves) where serves is not null;
create index rounds_by_commit on rounds (commit, number);

-- A job is leased at most once. When it is lost, or returned by a host that is sick or paused, a new
-- job takes its place.
create table jobs (
    id         bigint generated always as identity primary key,
    round      bigint not null references rounds,
    host       text not null,
    -- The host without its variant.
    runner     text not null generated always as (split_part(host, '/', 1)) stored,
    variant    text not null generated always as (split_part(host, '/', 2)) stored,
    chain      text not null,
    -- How many jobs of this chain and host were lost before this one.
    restarts   integer not null default 0,
    -- The scenarios that a rerun was asked for. Null for a job that runs its whole chain.
    rerun_for  text[],
    -- The round whose commit this job only deploys, to see whether the host still can.
    control_of bigint references rounds,
    -- These two repeat the plan, for the queries that claim and reap.
    slots      bigint not null,
    lease      interval not null,
    marker     text not null default left(md5(gen_random_uuid()::text), 12),
    session    uuid not null default gen_random_uuid(),
    state      text not null default 'queued'
               check (state in ('queued', 'leased', 'finished', 'lost', 'returned', 'cancelled')),
    claim      uuid,
    token      uuid,
    expires_at timestamptz,
    -- The scenario whose evidence is awaited.
    step       text,
    leased_at  timestamptz,
    ended_at   timestamptz,
    check ((state in ('queued', 'leased')) = (ended_at is null))
);
create index jobs_queued on jobs (round, host, id) where state = 'queued';
create index jobs_by_chain on jobs (round, host, chain);
create index jobs_leased on jobs (runner) where state = 'leased';
create index jobs_open on jobs (round, host, chain) where ended_at is null;

-- A chain's jobs on a host stay queued while the awaited chain has a job that has not ended.
create table waits (
    round         bigint not null references rounds,
    host          text not null,
    chain         text not null,
    awaited_host  text not null,
    awaited_chain text not null,
    primary key (round, host, chain, awaited_host, awaited_chain)
);

-- Why a round gave up on a host.
create table faults (
    round  bigint not null references rounds,
    host   text not null,
    reason text not null,
    output text references blobs,
    primary key (round, host)
);

-- These three are derived from the log of the same digest, and can be rebuilt from it.
create table sessions (
    id            text primary key references blobs,
    -- The order in which they were stored.
    number        bigint not null generated always as identity unique,
    format        text not null,
    turns         integer not null,
    calls         integer not null,
    failed_calls  integer not null,
    damaged_lines integer not null,
    created_at    timestamptz not null default now()
);

create table turns (
    session       text not null references sessions on delete cascade,
    number        integer not null,
    model_rounds  integer not null,
    input_tokens  bigint not null,
    output_tokens bigint not null,
    stop          text,
    -- What the model server said, if it stopped with an error.
    error         text,
    primary key (session, number)
);

create table tool_calls (
    session text not null references sessions on delete cascade,
    turn    integer not null,
    number  integer not null,
    tool    text not null,
    wrapped boolean not null,
    -- Null when the log has no result for the call.
    result  text,
    reason  text,
    primary key (session, turn, number)
);

create table attempts (
    id         bigint generated always as identity primary key,
    job        bigint not null references jobs,
    round      bigint not null,
    host       text not null,
    scenario   text not null,
    -- False for evidence that came after its job had ended.
    counted    boolean not null,
    -- Null when the job was lost or cancelled before any came.
    evidence   jsonb,
    -- Null until the attempt is graded.
    outcome    text check (outcome in ('passed', 'failed', 'error', 'cancelled')),
    grade      jsonb,
    session    text references sessions,
    signature  text generated always as (grade -> 'signature' ->> 'id') stored,
    created_at timestamptz not null default now(),
    unique (job, scenario, counted),
    check ((outcome is null) = (grade is null))
);
create index attempts_by_cell on attempts (round, scenario, host);
create index attempts_by_session on attempts (session) where session is not null;
create index attempts_by_signature on attempts (signature, round) where signature is not null;
create index attempts_failed on attempts (round, host) where outcome = 'failed';
create index attempts_ungraded on attempts (round) where outcome is null;
create index attempts_passed on attempts (scenario, host, round) where outcome = 'passed' and counted;

-- These two hold the judgement of a finished round, so that later rules do not rewrite it.
create table cells (
    round      bigint not null references rounds,
    position   integer not null,
    scenario   text not null,
    host       text not null,
    outcome    text not null,
    cascade_of text,
    reason     text,
    primary key (round, position)
);

create table findings (
    round    bigint not null references rounds,
    position integer not null,
    finding  jsonb not null,
    primary key (round, position)
);
