-- Copies the two real rounds until there are $ROUNDS. Every tenth copy is of round 2, which failed.
-- Each has a commit of its own, before the real ones, and each of its agents' attempts a session of its own.
-- The rounds after 2 are its controls, and are not copied.
create temporary table copies as
select number, case when number % 10 = 0 then 2 else 1 end as original,
       number * 100000::bigint as id_offset, (number - $ROUNDS) * interval '1 hour' as time_offset
from generate_series((select max(number) + 1 from rounds), $ROUNDS) as number;

create function pg_temp.digest(original text, round bigint) returns text
language sql immutable as $$ select encode(sha256((original || round)::bytea), 'hex') $$;

insert into rounds (number, project, commit, subject, partial, tree, plan, hosts, local_hosts, purpose, trigger,
                    depth, feeds_history, at_tip, state, verdict, scores, totals, environments,
                    created_at, due_at, started_at, ended_at)
select copies.number, project, left(pg_temp.digest(commit, copies.number), 40), subject, partial, tree, plan,
       hosts, local_hosts, purpose, trigger, copies.number - $ROUNDS, feeds_history, at_tip, state, verdict, scores, totals, environments,
       created_at + time_offset, due_at + time_offset, started_at + time_offset, ended_at + time_offset
from copies join rounds on rounds.number = original order by 1;

insert into jobs (id, round, host, chain, slots, lease, state, step, queued_at, leased_at, ended_at)
overriding system value
select id + id_offset, number, host, chain, slots, lease, state, step,
       queued_at + time_offset, leased_at + time_offset, ended_at + time_offset
from copies join jobs on round = original order by 1;

create temporary table copied_sessions as
select session as original_session, pg_temp.digest(session, number) as copy, id + id_offset as attempt
from copies join attempts on round = original where session is not null;

insert into blobs (digest, size, pruned_at) select copy, 1000, now() from copied_sessions;

insert into sessions (id, format, turns, calls, failed_calls, damaged_lines)
select copy, format, turns, calls, failed_calls, damaged_lines
from copied_sessions join sessions on id = original_session order by attempt;

insert into turns
select copy, number, model_rounds, input_tokens, output_tokens, stop, error
from copied_sessions join turns on session = original_session order by attempt;

insert into tool_calls
select copy, turn, number, tool, wrapped, result, reason
from copied_sessions join tool_calls on session = original_session order by attempt;

insert into attempts (id, job, round, host, scenario, counted, evidence, outcome, grade, session, created_at)
overriding system value
select id + id_offset, job + id_offset, number, host, scenario, counted, evidence, outcome, grade,
       pg_temp.digest(session, number), created_at + time_offset
from copies join attempts on round = original order by 1;

insert into cells
select number, position, scenario, host, outcome, cascade_of, reason, case_id
from copies join cells on round = original order by 1, 2;

insert into findings select number, position, finding from copies join findings on round = original;

insert into memories (scenario, depth, round, memory)
select scenario, depth, number, memory from copies join memories on round = original order by number;

select setval(pg_get_serial_sequence('jobs', 'id'), max(id))::text from jobs;
select setval(pg_get_serial_sequence('attempts', 'id'), max(id))::text from attempts;
