-- SHA-384 of its migration: 7ed43aba1190fa21d1d3fe2a85485c882447df100a09baff71cfe6fadea9333804aeb4bf3c66ec4352a4cb0600670925
-- A control of round 2, made up from the plan of round 1, with a set's cells, finding and score.

insert into rounds (number, project, commit, subject, suite, partial, tree, plan, hosts, local_hosts, purpose, trigger, serves, depth, feeds_history, at_tip, state, verdict, created_at, due_at, started_at, ended_at, scores)
select 8, project, commit, subject, suite, true, tree, plan, hosts, local_hosts, 'control', trigger, 2, depth, false, false, 'finished', 'inconclusive', created_at, due_at, started_at, ended_at,
'[{"scenario": "notes", "host": "tower", "variant": null, "passes": 1, "runs": 2, "low": 0.25, "high": 0.75, "baseline": 1.0, "without_baseline": 0, "catches": null, "started_passing": []}]'
from rounds where number = 1;

insert into cells (round, position, scenario, case_id, host, outcome, cascade_of, reason) values
('8', '1', 'notes[fruit]', 'fruit', 'tower', 'passed', null, null),
('8', '2', 'notes[day]', 'day', 'tower', 'failed', null, 'there is no day.txt');

insert into findings (round, position, finding) values
('8', '1', '{"scenario": "notes", "scenarios": [], "cases": ["day"], "class": "drift", "basis": "baseline", "pooled": false, "hosts": ["tower"], "cascades": [], "split": null, "counts": [{"host": "tower", "variant": null, "passes": 0, "runs": 5, "baseline_passes": 10, "baseline_runs": 10, "control_passes": 0, "control_runs": 3}], "has_baseline": true, "last_good": {"round": 1, "commit": "831b3dd"}, "min_score": null, "reason": "there is no day.txt", "signatures": [], "summary": "case day of notes fails on tower."}');
