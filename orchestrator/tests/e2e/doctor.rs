//! `muster doctor`.

use chrono::{DateTime, Datelike, Timelike, Utc, Weekday};
use chrono_tz::Europe::Berlin;

use crate::harness::*;

const WEEKLY: &str = "
    scenarios = [{ name = 'unit', run = 'true' }]
    schedules = [{ cron = '30 4 * * 1', timezone = 'Europe/Berlin' }]
";

#[test]
fn it_shows_the_next_firings_of_a_sound_fleet() {
    let project =
        project(&format!("hosts = {{ here.local = true, spare.required = false }}{WEEKLY}"));

    let found = document(&mut project.muster(&["doctor"]), 0);

    let next: Vec<DateTime<Utc>> =
        serde_json::from_value(found["schedules"][0]["next"].clone()).unwrap();
    let local = next.iter().map(|at| at.with_timezone(&Berlin));
    let times: Vec<_> = local.map(|at| (at.weekday(), at.hour(), at.minute())).collect();
    assert_eq!(times, [(Weekday::Mon, 4, 30); 3]);
    assert!(next.is_sorted_by(|a, b| a < b) && (next[0] - Utc::now()).num_days() <= 7);
    assert_says(&project.print(&["doctor"]), &["✓ schedule", "fires next on Mon", "04:30 CE"]);
}

#[test]
fn each_fault_has_its_remedy() {
    let project = project(&format!("hosts = {{ here.local = true, tower = {{}} }}{WEEKLY}"));
    let server = project.serve();
    eventually(|| project.sql("select key from schedules").pop());
    let mut keeper = project.start_round(&[]);
    keeper.wait_until_it_says("Round 1");
    drop(server);
    project.sql("update schedules set settled_until = now() - interval '15 days'");
    project.print(&["host", "pause", "here"]);
    keeper.press_ctrl_c();
    keeper.wait();
    std::fs::remove_dir_all(project.path("repo")).unwrap();

    let mut doctor = Process::start(&mut project.muster(&["doctor"]));

    assert_eq!(doctor.wait(), Some(FAILED));
    let parts = [
        "✓ database",
        "✗ repository",
        "muster host resume here",
        "muster host token tower",
        "It missed Mon",
    ];
    assert_says(&String::from_utf8(doctor.stdout()).unwrap(), &parts);
}
