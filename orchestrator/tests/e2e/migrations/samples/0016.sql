-- SHA-384 of its migration: a438298deea8ac4198e88345e62179dd33d54036b130b521daa2bae983ad5d8852e824f230749dce18a3a3e8a1c75b8b
-- All of these are made up.

update rounds set probe_of = 2 where number = 11;
update pull_requests set explanation = 'it is a draft', clone_url = 'https://git.example/shop.git';

insert into github_polls (answered_at, trouble) values ('2026-12-27 11:56:09+00', 'GitHub answered 500');

insert into conflicting_changes (head, base, conflicts) values
('clash', 'main', '{"conflicts": [{"refs": ["main", "clash"], "files": ["sums.tap"]}]}');

insert into long_failures (session, turn, call, text)
select session, turn, number, reason || ' and much more' from tool_calls where reason is not null;
