-- Each host's scores, as the round was judged.
alter table rounds add column scores jsonb not null default '[]';

-- A `control` round runs the last good commit for a round of the branch, as a `base` round runs
-- the base for a change.
alter table rounds drop constraint rounds_purpose_check;
alter table rounds add constraint rounds_purpose_check
    check (purpose in ('qualification', 'bisection', 'regrade', 'base', 'control', 'proof', 'replay'));

-- A case of a task set is a scenario named `SET[ID]`, in every table. This is its ID.
alter table cells add column case_id text;
