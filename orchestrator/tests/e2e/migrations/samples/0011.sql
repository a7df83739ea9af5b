-- SHA-384 of its migration: 28e4fefd6e13d6a16ac99e84f709b74819deb88d999f1f69e72a492297c096c28bc69b49dcbf5039f82d3f70034f53da
-- A browser check of the first sample, as if it had been graded under a lease at the second try.

update attempts set grading_kind = 'browser', grading_tries = 2, grading_until = created_at + '10s' where id = 5;
update rounds set decisions = 1 where number = 1;
