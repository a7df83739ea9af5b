-- SHA-384 of its migration: f27943d1e33c1256cb2a639737c9cf6c3b91576c11d8544038bda7b45422f60a1629fd8c89316a163a472b6bc10a5e6b
-- A login with the viewer's token.

insert into logins (digest, token, expires_at) values
('d6e60551b61d7686a45f84eb6c8f8a037ece426e0449a6e3909c3c760aa17272', 'bd65824fecff09d8cb0311e519919d537c83483df3be1ad2e074cb1212c1c195', '2999-01-01 00:00:00+00');
