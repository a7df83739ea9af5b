-- A `compare` round runs hosts or variants until their differences are settled, and a `try` round
-- runs someone's working tree.
alter table rounds drop constraint rounds_purpose_check;
alter table rounds add constraint rounds_purpose_check check (purpose in (
    'qualification', 'bisection', 'regrade', 'base', 'control', 'proof', 'replay', 'compare', 'try'));

-- Every row that is there has passed the narrower check, so none need be read again.
alter table attempts drop constraint attempts_grading_kind_check;
alter table attempts add constraint attempts_grading_kind_check
    check (grading_kind in ('plain', 'browser', 'rubric', 'journey')) not valid;
