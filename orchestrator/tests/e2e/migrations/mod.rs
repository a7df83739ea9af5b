//! What was stored under each migration, read back after the rest.
//!
//! `samples/N.sql` adds rows to a database that has had migration N, and `samples/N.json` is what the
//! API must go on saying of them. Like a migration, neither changes once it is released.

mod releases;
mod samples;
mod upgrades;

use std::collections::BTreeMap;

use muster_chat::scripted::Move;
use reqwest::Method;
use serde_json::{Value, json};

use self::samples::{sample, versions};
use crate::{
    github::shop::{POLLING, Pull, Shop, UNIT},
    harness::*,
    support::database::MIGRATOR,
};

/// It runs nothing, so the samples' open round stays as it is.
const ONLOOKER: &str = "hosts.away = {}\nscenarios = [{ name = 'unit', run = 'true' }]";

#[test]
fn no_migration_has_changed_since_its_sample_was_taken() {
    for migration in MIGRATOR.iter() {
        let sample = sample(&format!("{:04}.sql", migration.version));
        let heading = format!("-- SHA-384 of its migration: {}", hex::encode(&migration.checksum));
        assert_eq!(sample.lines().next(), Some(&*heading), "{}", migration.description);
    }
}

#[test]
fn every_row_of_every_table_outlasts_the_later_migrations_and_reads_as_it_did() {
    let project = project(ONLOOKER);
    for last in versions() {
        let database = Database::sampled_at(last);
        let before = database.content();

        succeed(database.open_in(&mut project.muster(&["token", "list"])));

        let after = database.content();
        for (table, rows) in &before {
            assert!(!rows.is_empty(), "no sample up to {last} has a row of {table}");
            assert_eq!(after[table].len(), rows.len(), "{table} of {last}");
            for row in rows {
                let is_kept = after[table].iter().any(|now| difference(now, row).is_none());
                assert!(is_kept, "{table} of {last} has lost {row}");
            }
        }
        let server = serve(&project, &database);
        for version in versions().take_while(|version| *version <= last) {
            assert_reads(&server, &sample(&format!("{version:04}.json")));
        }
    }
}

#[test]
fn a_stored_round_goes_on_and_a_new_one_is_judged_by_the_stored_history() {
    let model = Loopback::model(|_| Move::refuse(404, "no model"));
    let (database, project) = (Database::sampled(), project(""));
    project.write("muster.toml", &sample("muster.toml").replace("$PILOT", &model.url));
    project.write("totals.csv", "id,answer\na,1\nb,2\n");
    // As deep on the branch as the samples' last commit, and broken in the same way.
    project.commit(&[("broken", "")]);
    project.commit(&[("sums.tap", "1..1\nnot ok 1 adds\n")]);
    let open = database.sql("select number::text from rounds where ended_at is null").remove(0);
    succeed(database.open_in(&mut project.muster(&["adopt"])));
    let server = serve(&project, &database);

    assert_eq!(server.ended(open.parse().unwrap())["verdict"], "qualified");
    let new = server.queue(&json!({}));
    let round = server.ended(new);

    let changed_definitions = format!(
        "select key from rounds old, jsonb_each(old.plan -> 'definitions'), rounds new
         where new.number = {new} and old.number < {new}
           and new.plan -> 'definitions' -> key is distinct from value"
    );
    assert_eq!(database.sql(&changed_definitions), [""; 0], "baselines would start anew");
    let finding =
        round["findings"].as_array().unwrap().iter().find(|it| it["scenario"] == "create").unwrap();
    assert_eq!((&finding["class"], &finding["has_baseline"]), (&json!("regression"), &json!(true)));
    let is_its = |signature: &&Value| signature["id"] == finding["signatures"][0];
    assert_eq!(
        round["signatures"].as_array().unwrap().iter().find(is_its).unwrap()["first_round"],
        2
    );
}

#[test]
fn a_stored_history_of_measures_can_be_accepted() {
    let (database, project) = (Database::sampled(), project(ONLOOKER));

    succeed(database.open_in(&mut project.muster(&["accept", "--measure", "joules"])));

    let latest =
        "select memory #>> '{hosts,tower,measures,joules}' from memories order by id desc limit 1";
    assert_eq!(database.sql(latest), [r#"{"window": "4:200"}"#]);
}

#[test]
fn a_stored_receipt_is_still_drawn() {
    let (database, project) = (Database::sampled(), project(ONLOOKER));

    let page = serve(&project, &database).get("/attempts/5");

    assert_says(
        page.text(),
        &["assert-hidden", "#offer", "1 match, hidden (display: none", "1280 × 720"],
    );
}

#[test]
fn stored_tokens_and_logins_still_admit() {
    let (database, project) = (Database::sampled(), project(ONLOOKER));
    let server = serve(&project, &database);
    let status = |name, value| {
        server
            .send(server.strangers_request(Method::GET, "/api/v1/hosts").header(name, value))
            .status
    };

    assert_eq!(status("authorization", "Bearer sample-viewer-token"), 200);
    assert_eq!(status("cookie", "muster_login=sample-login"), 200);
    assert_eq!(status("cookie", "muster_login=another"), 401);
}

#[test]
fn github_is_told_what_was_waiting_to_be_told() {
    let shop = Shop::new(UNIT, POLLING);
    let (database, head) = (Database::sampled(), shop.noting("told"));
    let number = shop.github.open(Pull::from_fork(&head));
    // They would be too old to send, and the stand-in takes a status only for a commit that it has.
    database.sql(&format!(
        "update outbox set created_at = now(), write = jsonb_set(write, '{{commit}}', '\"{head}\"', false)"
    ));

    let mut serve = shop.muster(&["serve", "--json", "--listen", "127.0.0.1:0"]);
    let _server = Server::start(database.open_in(&mut serve));

    shop.expect_comment(number, &["A reply that was waiting."]);
    let was_waiting = Some("A status that was waiting".to_owned());
    eventually(|| shop.github.statuses(&head).into_iter().find(|it| it.description == was_waiting));
}

fn serve(project: &Project, database: &Database) -> Server {
    Server::start(database.open_in(&mut project.serving("127.0.0.1:0")))
}

/// `readings` has, for each route, a part of its JSON or all of its text.
fn assert_reads(server: &Server, readings: &str) {
    for (route, expected) in serde_json::from_str::<BTreeMap<String, Value>>(readings).unwrap() {
        let answer = server.get(&format!("/api/v1/{route}"));
        let found = if expected.is_string() { answer.text().into() } else { answer.json() };
        assert_eq!(difference(&found, &expected), None, "{route}");
    }
}

/// Says where `found` first falls short of `expected`. Its objects may have more fields.
fn difference(found: &Value, expected: &Value) -> Option<String> {
    match (found, expected) {
        (Value::Object(found), Value::Object(expected)) => {
            expected.iter().find_map(|(key, value)| {
                let Some(found) = found.get(key) else { return Some(format!(".{key} is missing")) };
                Some(format!(".{key}{}", difference(found, value)?))
            })
        }
        (Value::Array(found), Value::Array(expected)) if found.len() == expected.len() => {
            let mut pairs = found.iter().zip(expected).enumerate();
            pairs.find_map(|(at, (found, value))| {
                Some(format!("[{at}]{}", difference(found, value)?))
            })
        }
        _ => (found != expected).then(|| format!(" is {found}, and was {expected}")),
    }
}
