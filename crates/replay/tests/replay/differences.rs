//! What counts as a difference, and which one is a session's first.

use muster_replay::{Difference, Kind, MAX_CHANGES};

use crate::{log::*, *};

fn difference(log: &Log, guard: Guard, against: Guard) -> Option<Difference> {
    attempt(log, guard, Some(against)).unwrap().difference
}

fn reads(count: usize) -> Log {
    (0..count).fold(Log::new("look around"), |log, n| log.read(&format!("{n}.txt"), ok("")))
}

/// Refuses the calls for which this expression gives a text.
fn refusing(reason: &str) -> Guard {
    scripted(&format!(
        "const reason = {reason}; if (m.type === 'before' && reason) return {{ decision: 'refuse', reason }}"
    ))
}

#[test]
fn a_guard_does_not_differ_from_itself() {
    assert_eq!(difference(&Log::snake(false), guard(ROUTING), guard(ROUTING)), None);
}

#[test]
fn the_calls_after_a_differing_decision_are_counterfactual() {
    let found = difference(&Log::snake(false), guard(NO_ROOTED_PATHS), guard(ROUTING)).unwrap();
    let first = json!(found.first);
    assert_eq!(
        (found.first.call, found.first.kind, found.first.counterfactual),
        (1, Kind::Decision, false)
    );
    assert_eq!(first["guard"]["decision"], "refuse");
    assert_eq!(first["against"]["arguments"], json!({"path": "Playground/snake-game/index.html"}));

    assert_eq!((found.counterfactual_calls, found.others.len()), (5, 5));
    assert!(found.others.iter().all(|change| change.counterfactual));
    assert_eq!(found.others[4].guard, None, "that guard had stopped");
}

#[test]
fn another_stop_is_a_decision_and_another_name_for_the_same_stop_is_wording() {
    let log = Log::snake(false);
    let first = |toml| difference(&log, Guard::default(), guard(toml)).unwrap().first;
    let (earlier, renamed) =
        (first("budget.consecutive = 3"), first("budget = { consecutive = 9, total = 4 }"));
    assert_eq!((earlier.call, earlier.kind), (3, Kind::Decision));
    assert_eq!((renamed.call, renamed.kind), (4, Kind::Wording));
}

#[test]
fn no_amount_of_rewording_hides_a_later_decision() {
    let last = MAX_CHANGES + 5;
    let reworded = refusing(&format!("m.call < {last} && 'Not read.'"));
    let found = difference(&reads(last), refusing("'No.'"), reworded).unwrap();

    assert_eq!((found.first.call, found.first.kind), (last, Kind::Decision));
    assert_eq!((found.differing_calls, found.others.len()), (last, MAX_CHANGES));
    assert!(found.others.iter().all(|it| it.kind == Kind::Wording && !it.counterfactual));
}

#[test]
fn long_texts_are_shown_where_they_differ() {
    let ending = |word| refusing(&format!("'é'.repeat(5000) + '{word}' + '.'.repeat(5000)"));
    let found = difference(&reads(2), ending("old"), ending("new")).unwrap();
    assert_eq!((found.first.kind, found.counterfactual_calls), (Kind::Wording, 0));

    for (side, word) in [("guard", "éold."), ("against", "énew.")] {
        let reason = json!(found.first)[side]["reason"].as_str().unwrap().to_owned();
        assert!(reason.contains(word) && reason.chars().count() < 600, "{reason}");
    }
}

#[test]
fn neither_temporary_paths_nor_an_idle_rewrite_make_a_difference() {
    let telling = || refusing("`${session.workspace}/a ${process.env.TMPDIR}`");
    assert_eq!(difference(&reads(1), telling(), telling()), None);
    let said = json!(replay(&reads(1), telling()).turns[0].interventions[0]);
    assert_eq!(said["reason"], format!("{ROOT}/a $TMPDIR"));

    let idle =
        scripted("if (m.type === 'before') return { decision: 'rewrite', arguments: m.arguments }");
    let log = Log::new("look").read(&format!("{ROOT}/a.txt"), ok(""));
    assert_eq!(difference(&log, idle, Guard::default()), None);
}
