-- SHA-384 of its migration: 4b24e606abef87ca56e9f4fecc704e12d84be7ad4fe2b23aa807988040bf841260af948aa40e3f53a67d29b6a7372439
-- All of these are made up.

update rounds set probe_of = 2 where number = 11;
update pull_requests set explanation = 'it is a draft', clone_url = 'https://git.example/shop.git';

insert into github_polls (answered_at, trouble) values ('2026-12-27 11:56:09+00', 'GitHub answered 500');

insert into conflicting_changes (head, base, conflicts) values
('clash', 'main', '{"conflicts": [{"refs": ["main", "clash"], "files": ["sums.tap"]}]}');

insert into long_failures (session, turn, call, text)
select session, turn, number, reason || ' and much more' from tool_calls where reason is not null;
