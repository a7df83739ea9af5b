//! Rounds that `muster serve` starts by itself. Time passes by moving a schedule's mark back.

use std::fs;

use chrono::{Timelike, Utc};
use serde_json::json;

use crate::harness::*;

/// Daily, at an hour that will not come during the test.
fn nightly(run: &str, keys: &str) -> Project {
    project(&format!(
        "hosts.here.local = true
        scenarios = [{{ name = 'unit', run = '{run}' }}]
        schedules = [{{ cron = '0 {} * * *', {keys} }}]",
        (Utc::now().hour() + 12) % 24,
    ))
}

fn let_pass(project: &Project, time: &str) {
    let back = format!(
        "update schedules set settled_until = now() - interval '{time}', tried_at = null returning key"
    );
    eventually(|| project.sql(&back).pop());
}

/// Waits until a server has dealt with what is due, and gives the number of rounds.
fn rounds_after(project: &Project, time: &str) -> usize {
    let_pass(project, time);
    eventually(|| {
        project
            .sql("select key from schedules where settled_until > now() - interval '1 hour'")
            .pop()
    });
    project.sql("select commit from rounds where purpose = 'qualification'").len()
}

#[test]
fn a_firing_starts_one_round_among_servers_and_a_month_away_is_one_firing() {
    let project = nightly("true", "timezone = 'UTC'");
    let [first, second] = [project.serve(), project.serve()];
    assert_eq!(rounds_after(&project, "0 days"), 0);

    for night in 1..=3 {
        assert_eq!(rounds_after(&project, "1 day"), night as usize);
        let round = second.ended(night);
        assert_eq!(
            (&round["verdict"], &round["trigger"]),
            (&json!("qualified"), &json!("schedule"))
        );
    }
    first.process.crash();
    let third = project.serve();
    assert_eq!(rounds_after(&project, "30 days"), 4);
    third.ended(4);
    assert_eq!(project.report(&[]).document["round"], 4);
}

#[test]
fn a_schedule_fires_by_the_clock_on_the_branch_whatever_is_checked_out() {
    let project = project(
        "hosts.here.local = true
        scenarios = [{ name = 'unit', run = 'true' }, { name = 'slow', run = 'false' }]
        suites.smoke.scenarios = ['unit']
        schedules = [{ cron = '* * * * *', timezone = 'Asia/Kathmandu', suite = 'smoke' }]",
    );
    let tip = project.commit(&[]);
    project.git(&["switch", "--create", "feature"]);
    project.commit(&[]);

    let round = project.serve().ended(1);

    assert_eq!(
        [&round["commit"], &round["suite"], &round["verdict"]],
        [&*tip, "smoke", "qualified"]
    );
}

#[test]
fn firings_do_not_pile_up_behind_a_round_that_is_not_over() {
    let project = nightly("sh hold.sh unit", "bisect = false");
    let server = project.serve();

    assert_eq!([(); 3].map(|()| rounds_after(&project, "1 day")), [1, 1, 1]);
    server.process.wait_until_it_says("is skipped, since its round 1 is not over");
    project.release("unit");
    server.ended(1);

    assert_eq!(rounds_after(&project, "1 day"), 2);
}

#[test]
fn an_unchanged_commit_is_skipped_only_once_it_has_a_verdict() {
    let project = nightly("sh hold.sh unit", "skip_unchanged = true");
    let server = project.serve();
    assert_eq!(rounds_after(&project, "1 day"), 1);
    project.print(&["cancel", "1"]);
    project.release("unit");
    assert_eq!(rounds_after(&project, "1 day"), 2);
    server.ended(2);

    assert_eq!(rounds_after(&project, "1 day"), 2);
    project.commit(&[]);
    assert_eq!(rounds_after(&project, "1 day"), 3);
}

#[test]
fn a_firing_waits_for_a_repository_that_is_out_of_reach() {
    let project = nightly("true", "bisect = false");
    let server = project.serve();
    fs::rename(project.path("repo"), project.path("gone")).unwrap();
    let_pass(&project, "1 day");
    server
        .process
        .wait_until_it_says("is due, and will be tried again: cannot read the repository");
    fs::rename(project.path("gone"), project.path("repo")).unwrap();

    project.sql("update schedules set tried_at = tried_at - interval '1 minute'");

    assert_eq!(server.ended(1)["verdict"], "qualified");
}

#[test]
fn a_new_regression_is_bisected_once() {
    let project = nightly("test ! -e bug", "bisect = true");
    let server = project.serve();
    rounds_after(&project, "1 day");
    server.ended(1);
    let commits = [&[][..], &[], &[("bug", "")], &[], &[]].map(|files| project.commit(files));

    rounds_after(&project, "1 day");
    let bisected = eventually(|| server.ended(2)["bisections"].get(0).cloned());

    assert_eq!([&bisected["scenario"], &bisected["culprit"]], ["unit", &*commits[2]]);
    let sentence = format!("The pass rate of unit fell at {}", &commits[2][..7]);
    assert_says(&project.print(&["report", "2"]), &[&sentence]);

    project.commit(&[]);
    assert_eq!(rounds_after(&project, "1 day"), 3);
    eventually(|| project.sql("select 'open' from bisection_requests").is_empty().then_some(()));
    assert_eq!(project.sql("select scenario from bisections"), ["unit"]);
}

#[test]
fn a_bisection_waits_for_a_repository_that_is_out_of_reach() {
    let project = nightly("test ! -e bug", "bisect = true");
    let server = project.serve();
    project.round(&[]);
    let [culprit, _] = [&[("bug", "")][..], &[]].map(|files| project.commit(files));
    project.round(&[]);
    fs::rename(project.path("repo"), project.path("gone")).unwrap();

    project.sql("insert into bisection_requests values (2)");
    server.process.wait_until_it_says("regressions cannot be bisected for now");
    fs::rename(project.path("gone"), project.path("repo")).unwrap();

    let bisected = eventually(|| server.ended(2)["bisections"].get(0).cloned());
    assert_eq!(bisected["culprit"], *culprit);
}

#[test]
fn a_schedule_that_is_put_back_has_missed_nothing() {
    let project = nightly("true", "bisect = false");
    let scheduled = fs::read_to_string(project.path("muster.toml")).unwrap();
    let server = project.serve();
    assert_eq!(rounds_after(&project, "0 days"), 0);
    project.write("muster.toml", &scheduled.replace("schedules =", "# schedules ="));
    server.process.wait_until_it_says("the changed config is in force");
    eventually(|| project.sql("select key from schedules").is_empty().then_some(()));

    project.write("muster.toml", &scheduled);

    eventually(|| project.sql("select key from schedules").pop());
    assert_eq!(project.sql("select commit from rounds"), [""; 0]);
}

#[test]
fn a_mistake_in_a_schedule_has_its_line_and_remedy() {
    for (keys, parts) in [
        ("cron = '0 25 * * *'", ["`25` is not an hour", "0 2 * * MON-FRI"]),
        ("cron = '@daily', timezone = 'America/New_Yrok'", ["time zone", "`America/New_York`?"]),
        ("cron = '@daily', suite = 'smoke'", ["unknown suite `smoke`", "leave it out"]),
        ("cron = '@daily' }, { cron = '@daily'", ["there twice", "remove one"]),
    ] {
        let project = project(&format!("schedules = [{{ {keys} }}]"));
        assert_refused(
            &mut project.muster(&["serve"]),
            BAD_INPUT,
            &[parts[0], parts[1], "muster.toml:1"],
        );
    }
}
