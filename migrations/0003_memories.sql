-- What the judge remembers of a scenario after a round on the branch, or after a person accepted
-- its rates. A round reads the latest row at or below its commit's depth, so that testing an old
-- commit neither sees nor mends what broke later.
create table memories (
    id       bigint generated always as identity primary key,
    scenario text not null,
    depth    bigint not null,
    round    bigint not null references rounds,
    memory   jsonb not null
);
create index memories_by_depth on memories (depth);
create index memories_latest on memories (scenario, depth, id);
