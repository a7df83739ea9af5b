-- A browser that has been shown a token. It lasts no longer than that token does.
create table logins (
    digest     text primary key,
    token      text not null,
    expires_at timestamptz not null
);

create index attempts_by_scenario on attempts (scenario, round);
create index attempts_deploying on attempts (host, id) where scenario = 'deploy';
create index rounds_off_branch on rounds (number) where purpose = 'qualification' and not feeds_history;
