-- An attempt is graded outside any transaction, under a lease that its coordinator renews.
alter table attempts
    -- Each kind has graders of its own, so that a slow one holds up no other.
    add column grading_kind text not null default 'plain' check (grading_kind in ('plain', 'browser', 'journey')),
    -- No runner waits for the grade of a regrade's attempt, so those go last.
    add column is_regrade boolean not null default false,
    add column grading_tries integer not null default 0,
    add column grading_until timestamptz;
create index attempts_to_grade on attempts (is_regrade, id) where outcome is null;

-- A round is judged outside any transaction too. This counts the decisions that have been carried
-- out, so that one which another coordinator has overtaken is dropped.
alter table rounds add column decisions integer not null default 0;
