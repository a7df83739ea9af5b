-- A session that Muster's own tester and pilot left.
create table journeys (
    session     text primary key references sessions on delete cascade,
    -- Null for one that `muster journey` ran.
    attempt     bigint references attempts,
    outcome     text not null,
    -- Blobs, in the order in which they were taken.
    screenshots text[] not null
);
