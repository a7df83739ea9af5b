-- SHA-384 of its migration: 32ea6b4c8fee21fe2bf94f4bc21540f86694fa97aed7c644cef309f4b2fad9e50589c51a450cafad369bdbb57ffc0ecc
-- A browser check of the first sample, as if it had been graded under a lease at the second try.

update attempts set grading_kind = 'browser', grading_tries = 2, grading_until = created_at + '10s' where id = 5;
update rounds set decisions = 1 where number = 1;
