-- SHA-384 of its migration: 105635b1cac9e6bed0acfcedae708559f7f451f2a1c19a0a27a8e6c89489e8e6887239df053339c2c1660d00192ca368
-- What the judge remembers of rounds 1 to 3.

insert into memories (id, scenario, depth, round, memory) overriding system value values
('1', 'create', '1', '1', '{"hosts": {"tower": {"window": "P", "edition": "772231183d7b795f", "last_pass": {"round": 1, "commit": "831b3dd"}}, "laptop/small": {"window": "P", "edition": "001abea5e11c30bc", "last_pass": {"round": 1, "commit": "831b3dd"}}}}'),
('2', 'edit', '1', '1', '{"hosts": {"tower": {"window": "P", "edition": "d3eb8380ca81f208", "last_pass": {"round": 1, "commit": "831b3dd"}}}}'),
('3', 'links', '1', '1', '{"hosts": {"tower": {"window": "P", "edition": "c14fe27bb01e9856", "last_pass": {"round": 1, "commit": "831b3dd"}}}}'),
('4', 'create', '2', '2', '{"hosts": {"tower": {"open": {"before": {"passes": 1, "failures": 0}, "fallen": {"passes": 0, "failures": 3}, "last_pass": {"round": 1, "commit": "831b3dd"}, "signatures": ["b97f59041bf3"]}, "window": "P", "edition": "772231183d7b795f", "last_pass": {"round": 1, "commit": "831b3dd"}}, "laptop/small": {"window": "P", "edition": "001abea5e11c30bc", "last_pass": {"round": 1, "commit": "831b3dd"}}}}'),
('5', 'sums', '3', '3', '{"hosts": {"tower": {"window": "", "edition": "0edba49402b0f68f"}}}');

select setval(pg_get_serial_sequence('memories', 'id'), max(id))::text from memories;
