-- SHA-384 of its migration: 73bb8226dfd1d6e336afccf27c85ae912b02afd0d665d35976ebd27f38e03a98c91ee6de7852a661250d5f37465bcf5f
-- All of these are made up.

insert into rounds (number, project, commit, subject, partial, tree, plan, hosts, local_hosts, purpose, trigger, depth, feeds_history, at_tip, state, verdict, created_at, due_at, started_at, ended_at)
select added.number, project, commit, subject, true, tree, plan || more, hosts, local_hosts, added.purpose, trigger, depth, false, false, state, verdict, created_at, due_at, started_at, ended_at
from rounds, (values
    (10, 'compare', '{"compare": {"contenders": ["tower", "laptop/small"], "margin": 0.1, "max_runs": 100}}'::jsonb),
    (11, 'try', '{"grader": {"url": "http://127.0.0.1:1/v1", "model": "judge", "token_env": null, "instructions": null}}')
) as added (number, purpose, more)
where rounds.number = 1;

insert into jobs (id, round, host, chain, slots, lease, state, leased_at, ended_at) overriding system value
select 900, 11, host, chain, slots, lease, state, leased_at, ended_at from jobs where id = 1;

insert into attempts (id, job, round, host, scenario, counted, grading_kind, evidence, outcome, grade) overriding system value values
(900, 900, 11, 'tower', 'create', true, 'rubric',
'{"action": {"ending": {"kind": "completed"}, "duration": "1s"},
  "commands": {"exit 75": {"ending": {"kind": "failed", "reason": "the command exited with status 75"}, "status": 75, "duration": "1ms"}},
  "changes": {"files": [{"path": "latest", "change": "added", "content": null, "link": "menu.txt"}, {"path": "old.txt", "change": "removed", "content": null}],
              "unlisted": 0, "diff": null, "undiffed": 0, "start": [{"archive": "c449ec19ad840711fdf6af0eb14228494042bbc9a52ef691362664fac8c49dfa", "folder": "app", "hidden": ["app/tests"]}]}}',
'passed',
'{"checks": [{"kind": "rubric", "outcome": "passed", "reason": null, "answers": [{"criterion": "Removes the old menu", "met": true, "quote": "removed old.txt", "reason": "It is gone."}]}]}');
