-- SHA-384 of its migration: d9402bbfc6f491a9828619dfd8ceb06b1899b92afe354004fff6b14097740838abe786c0a129715348c4dd22713bc304
-- The bisection, as an order that has been served.

insert into bisection_orders (id, scenario, good, bad, hosts, state, probe, bisection, reason, created_at, ended_at) overriding system value values
('1', 'sums', '1a67ca8cfcefc50aa331ca6208e715dac5953129', '1fa5ccb2939a20bf7bdc6f4cc54057469869acf6', '{tower}', 'finished', '5', '1', null, '2026-12-27 11:56:00+00', '2026-12-27 11:56:00.770649+00');

select setval(pg_get_serial_sequence('bisection_orders', 'id'), max(id))::text from bisection_orders;
