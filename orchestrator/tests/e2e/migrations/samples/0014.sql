-- SHA-384 of its migration: 45cd939aaef3f44788aa5c9f507c4d88c3d7cc199dbae7072e41780dc47526bba2102107abdc92272307ca695b6f2d48
-- The totals, finding and history of a real round in which a measure doubled. The rest of that
-- round is made up, and so is the order.

insert into rounds (number, project, commit, subject, partial, tree, plan, hosts, local_hosts, purpose, trigger, depth, feeds_history, at_tip, state, verdict, created_at, due_at, started_at, ended_at, totals, environments)
select 9, project, commit, subject, partial, tree, plan, hosts, local_hosts, 'bisection', trigger, depth, false, false, state, verdict, created_at, due_at, started_at, ended_at,
'{"hosts": {"tower": {"joules": 1200.0, "seconds": 0.016}}, "round": {"joules": 1200.0, "seconds": 0.016}, "scenarios": {"metered": {"joules": 1200.0, "seconds": 0.016}}}',
'{"tower": {"runner": "muster-runner 0.1.0", "system": "Linux 6.1.0 x86_64, 2 cores", "servers": {}}}'
from rounds where number = 8;

insert into findings (round, position, finding) values
(9, 1, '{"low": 1.9143, "gate": true, "high": 2.0896, "basis": "baseline", "cases": [], "class": "costlier", "hosts": ["tower"], "ratio": 2.0, "split": null, "counts": [], "pooled": false, "reason": null, "changes": [], "measure": "joules", "summary": "joules of metered rose on tower, to 2 times its earlier level (95% interval 1.91 to 2.09), since 724f2b3 in round 3.", "typical": [100.0, 200.0], "cascades": [], "controls": 4, "scenario": "metered", "last_good": {"round": 3, "commit": "724f2b3"}, "min_score": null, "scenarios": [], "divergence": null, "signatures": [], "has_baseline": true}');

insert into memories (round, depth, scenario, memory) values
(9, 1, 'metered', '{"hosts": {"tower": {"window": "PPPP", "edition": "5f9e22854bb33ad8", "measures": {"joules": {"open": "1:100 2:100 3:100", "window": "4:200"}, "seconds": {"window": "1:0.003 2:0.002 3:0.003 4:0.003"}}, "last_pass": {"round": 4, "commit": "aa02978"}}}}');

insert into bisection_orders (scenario, good, bad, hosts, measure, state, ended_at)
select 'metered', good, bad, hosts, 'joules', 'cancelled', created_at from bisection_orders order by id limit 1;
