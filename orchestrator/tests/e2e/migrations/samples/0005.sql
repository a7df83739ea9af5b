-- SHA-384 of its migration: 8303a8798fee767a6a567cbfcd1eda4c9aca6216ef5cc8f83f6d81f54f301dc928606e4fda5317c068aef48bf6b0a9c6
-- A bisection, tokens, a schedule, and what a server had yet to do.

insert into blobs (digest, size, created_at, used_at, pruned_at) values
('a76cb9e0565e576a8b6fbe93cefaf67439731b5a63f582eac70a4ab199ff8bdb', '15', '2026-12-27 11:56:00.738891+00', '2026-12-27 11:56:00.738891+00', null);

insert into blob_chunks (digest, position, bytes) values
('a76cb9e0565e576a8b6fbe93cefaf67439731b5a63f582eac70a4ab199ff8bdb', '0', E'\\x28b52ffd200f790000312e2e310a6f6b203120616464730a');

insert into rounds (number, project, commit, subject, suite, partial, tree, plan, hosts, local_hosts, purpose, trigger, regrade_of, serves, depth, feeds_history, at_tip, mends, state, verdict, created_at, due_at, started_at, ended_at) values
('5', 'shop', '1a67ca8cfcefc50aa331ca6208e715dac5953129', 'Read what is not there', null, 'true', '8cfbd68e7ac16dbb7b3f12c59bda66b3ad2353b378da434e1f2dfdd5deaca428', '{"hosts": [["tower", {"vars": {}, "lease": "1m", "local": true, "slots": 1, "deploy": {"run": "true", "verify": null, "timeout": null, "teardown": null}, "health": null, "labels": {"size": "large"}, "aliases": [], "activate": null, "max_wait": null, "required": true, "lock_file": null, "min_free_disk": "200.0 MiB"}]], "known": [], "pilot": {"url": "http://127.0.0.1:42433/v1", "model": "scripted", "tester": null, "token_env": null, "instructions": null}, "agents": {}, "change": null, "repeat": 1, "origins": [], "secrets": [], "skipped": {}, "webhook": null, "left_out": {"hosts": [["laptop/small", {"size": "small"}]], "scenarios": ["create", "edit", "links", "tour"]}, "redeploy": false, "withheld": [], "allowance": {"max_reruns": 0, "max_rerun_time": "1h"}, "scenarios": [["sums", {"agent": null, "chain": "sums", "hosts": ["tower"], "scenario": {"run": "cp sums.tap report.tap", "gate": true, "name": "sums", "agent": null, "hosts": ["tower"], "needs": [], "noisy": null, "checks": [], "prompt": null, "reload": false, "report": "report.tap", "timeout": null, "continues": null, "workspace_from": null, "run_after_failure": false}}]], "selection": {"hosts": ["tower"], "suite": null, "repeat": null, "scenarios": ["sums"]}, "definitions": {"sums": "4dd34b4003338afbdd611109138bb0b007534978e26fc78fe0e2c73d8d997b46"}, "allow_blocked": false, "dashboard_url": null, "replayed_guard": null}', '{tower}', '{tower}', 'bisection', 'manual', null, null, '2', 'false', 'false', '[]', 'finished', 'qualified', '2026-12-27 11:56:00.697156+00', '2026-12-27 13:56:00.697156+00', '2026-12-27 11:56:00.716425+00', '2026-12-27 11:56:00.751006+00');

insert into jobs (id, round, host, chain, restarts, rerun_for, control_of, slots, lease, marker, session, state, claim, token, expires_at, step, leased_at, ended_at) overriding system value values
('14', '5', 'tower', 'sums', '0', null, null, '1', '00:01:00', '5699ae4447dc', 'f43129a3-d57c-41f1-bf5c-d5e1bcbfb6ef', 'finished', '8409a516-6121-40e1-bb69-f542236fd1f0', '0f472f08-3353-48c8-9089-82b7e76ef1b8', '2026-12-27 11:57:00.703588+00', 'sums', '2026-12-27 11:56:00.703588+00', '2026-12-27 11:56:00.74598+00');

insert into attempts (id, job, round, host, scenario, counted, evidence, outcome, grade, session, created_at) overriding system value values
('17', '14', '5', 'tower', 'deploy', 'true', '{"log": null, "files": {}, "reply": null, "sites": {}, "action": {"ending": {"kind": "completed"}, "output": null, "duration": "59us 361ns"}, "reports": [], "commands": {}}', 'passed', '{"tail": [], "tests": null, "checks": [], "reason": null, "signature": null, "damaged_lines": 0, "log_incomplete": false}', null, '2026-12-27 11:56:00.72875+00'),
('18', '14', '5', 'tower', 'sums', 'true', '{"log": null, "files": {}, "reply": null, "sites": {}, "action": {"ending": {"kind": "completed"}, "output": null, "duration": "2ms 709us 191ns"}, "reports": [{"path": "report.tap", "content": "a76cb9e0565e576a8b6fbe93cefaf67439731b5a63f582eac70a4ab199ff8bdb"}], "commands": {}}', 'passed', '{"tail": [], "tests": {"total": 1, "failed": 0, "passed": 1, "reports": ["a76cb9e0565e576a8b6fbe93cefaf67439731b5a63f582eac70a4ab199ff8bdb"], "skipped": 0, "failures": []}, "checks": [], "reason": null, "signature": null, "damaged_lines": 0, "log_incomplete": false}', null, '2026-12-27 11:56:00.740278+00');

insert into cells (round, position, scenario, host, outcome, cascade_of, reason) values
('5', '1', 'sums', 'tower', 'passed', null, null);

insert into test_reports (id, format, passed, failed, skipped) values
('a76cb9e0565e576a8b6fbe93cefaf67439731b5a63f582eac70a4ab199ff8bdb', 'tap', '1', '0', '0');

insert into test_cases (report, position, suite, name, outcome, message, seconds) values
('a76cb9e0565e576a8b6fbe93cefaf67439731b5a63f582eac70a4ab199ff8bdb', '1', '', 'adds', 'passed', null, null);

insert into tokens (digest, role, name, created_at) values
('77779c3e56d06b55f6bfe703223f45108ac4382f85ef6aef3495ef0acfc5d188', 'host', 'laptop', '2026-12-27 11:56:00.791341+00'),
('bd65824fecff09d8cb0311e519919d537c83483df3be1ad2e074cb1212c1c195', 'viewer', 'wallboard', '2026-12-27 11:56:00.791341+00');

insert into schedules (key, settled_until, last_round, trouble, tried_at) values
('["0 2 1 1 *","UTC","site"]', '2026-12-27 11:56:01.382799+00', null, null, null);

insert into bisection_requests (round) values
(1);

insert into bisections (id, scenario, good, bad, round, found, created_at) overriding system value values
('1', 'sums', '1a67ca8cfcefc50aa331ca6208e715dac5953129', '1fa5ccb2939a20bf7bdc6f4cc54057469869acf6', null, '{"bad": "1fa5ccb2939a20bf7bdc6f4cc54057469869acf6", "good": "1a67ca8cfcefc50aa331ca6208e715dac5953129", "runs": 1, "reused": 3, "culprit": "1fa5ccb2939a20bf7bdc6f4cc54057469869acf6", "scenario": "sums", "cut_short": false, "candidates": [{"commit": "1fa5ccb2939a20bf7bdc6f4cc54057469869acf6", "subject": "Add wrongly", "testable": true, "probability": 0.9994886336065594}], "probability": 0.9994886336065594}', '2026-12-27 11:56:00.770649+00');

insert into notices (round, previous, created_at, due_at) values
('2', 'qualified', '2026-12-27 11:56:04.427563+00', '2026-12-27 11:56:04.427563+00');

insert into live_outputs (job, start, text, sent_at) values
('1', '0', 'Done.
Done.
', '2026-12-27 11:55:49.36708+00'),
('13', '0', 'Done.
', '2026-12-27 11:55:56.246451+00');

select setval(pg_get_serial_sequence('jobs', 'id'), max(id))::text from jobs;
select setval(pg_get_serial_sequence('attempts', 'id'), max(id))::text from attempts;
select setval(pg_get_serial_sequence('bisections', 'id'), max(id))::text from bisections;
