-- What a round cost and what its hosts were made of, as it was judged.
alter table rounds
    add column totals       jsonb not null default '{}',
    -- By host.
    add column environments jsonb not null default '{}';

-- Null for a search for the fall of a pass rate.
alter table bisection_orders add column measure text;
