//! Drives searches with scripted results. `benches/bisection` measures them under noise.

use fastrand::Rng;

use super::{Subject::*, *};

/// Runs a search to its end, and returns what it asked for.
fn finish(search: &mut Search, mut passes: impl FnMut(&Probe, usize) -> bool) -> Vec<Probe> {
    let mut probes = Vec::new();
    while let Some(probe) = search.next() {
        for &case in &probe.cases {
            search.observe(probe.commit, probe.host, case, passes(&probe, case));
        }
        probes.push(probe);
    }
    probes
}

fn candidates(search: &Search) -> Vec<usize> {
    search.conclusion().candidates.into_iter().map(|(commit, _)| commit).collect()
}

#[test]
fn a_clean_break_is_found_wherever_it_is() {
    for (commits, subject) in [(2, Steady), (2, Noisy), (3, Steady), (33, Steady), (33, Noisy)] {
        for culprit in 1..commits {
            let mut search = Search::new(commits, 1, subject);
            let runs = finish(&mut search, |probe, _| probe.commit < culprit).len();
            assert_eq!(search.conclusion().culprit, Some(culprit));
            assert_eq!(candidates(&search), [culprit]);
            assert!(subject == Noisy || runs <= 12, "{runs} runs to find {culprit} of {commits}");
        }
    }
}

#[test]
fn a_steady_scenario_survives_any_one_wrong_result() {
    for culprit in 1..17 {
        for wrong in 1..10 {
            let mut search = Search::new(17, 1, Steady);
            let mut run = 0;
            finish(&mut search, |probe, _| {
                run += 1;
                (probe.commit < culprit) != (run == wrong)
            });
            assert_eq!(search.conclusion().culprit, Some(culprit), "run {wrong} was wrong");
        }
    }
}

#[test]
fn ends_that_do_not_differ_give_no_candidates() {
    for (subject, passed) in [(Steady, false), (Steady, true), (Noisy, false), (Noisy, true)] {
        for (commits, hosts) in [(2, 1), (20, 1), (20, 3)] {
            let mut search = Search::new(commits, hosts, subject);
            finish(&mut search, |_, _| passed);
            let conclusion = search.conclusion();
            assert_eq!((conclusion.culprit, conclusion.candidates), (None, vec![]));
            assert!(conclusion.probability >= SURE);
        }
    }
}

#[test]
fn one_affected_host_among_six_is_enough() {
    for subject in [Steady, Noisy] {
        for affected in 0..6 {
            let mut search = Search::new(20, 6, subject);
            finish(&mut search, |probe, _| probe.host != affected || probe.commit < 7);
            assert_eq!(search.conclusion().culprit, Some(7), "host {affected}, {subject:?}");
        }
    }
}

#[test]
fn excluded_commits_give_a_range_only_when_they_hide_the_culprit() {
    for (culprit, expected) in [(9, 9..10), (10, 10..14), (12, 10..14), (13, 10..14), (14, 14..15)]
    {
        let mut search = Search::new(20, 1, Steady);
        (10..13).for_each(|commit| search.exclude(commit));
        let probes = finish(&mut search, |probe, _| probe.commit < culprit);
        assert!(probes.iter().all(|probe| !(10..13).contains(&probe.commit)));
        assert_eq!(search.conclusion().culprit, (expected.len() == 1).then_some(culprit));
        assert_eq!(candidates(&search), Vec::from_iter(expected));
    }
}

#[test]
fn a_search_that_can_run_nothing_suspects_every_commit() {
    let mut no_hosts = Search::new(5, 1, Noisy);
    no_hosts.retire(0);
    let mut no_commits = Search::new(5, 1, Noisy);
    (0..5).for_each(|commit| no_commits.exclude(commit));
    for mut search in [no_hosts, no_commits] {
        assert_eq!(search.next(), None);
        assert_eq!(search.conclusion().culprit, None);
        assert_eq!(candidates(&search), [1, 2, 3, 4]);
    }
}

#[test]
fn a_retired_host_is_not_asked() {
    let mut search = Search::new(20, 2, Steady);
    search.retire(1);
    let probes = finish(&mut search, |probe, _| probe.commit < 4);
    assert!(probes.iter().all(|probe| probe.host == 0));
    assert_eq!(search.conclusion().culprit, Some(4));
}

#[test]
fn stored_attempts_alone_can_show_a_fall_and_a_rise_is_not_one() {
    for (falls, expected) in [(true, vec![6]), (false, vec![])] {
        let mut search = Search::new(10, 2, Noisy);
        for commit in (0..10).cycle().take(50_000) {
            search.observe(commit, 0, 0, (commit < 6) == falls);
            search.observe(commit, 1, 0, true);
        }
        assert_eq!(search.next(), None);
        assert_eq!(candidates(&search), expected);
        assert!(search.conclusion().probability > 0.99);
    }
}

#[test]
fn a_search_ends_though_no_result_comes_back() {
    let mut search = Search::new(4, 1, Noisy);
    assert_eq!(std::iter::from_fn(|| search.next()).count(), MAX_PROBES);
}

#[test]
fn a_long_history_takes_few_runs() {
    let mut search = Search::new(10_000, 6, Steady);
    let runs = finish(&mut search, |probe, _| probe.commit < 7_321).len();
    assert_eq!(search.conclusion().culprit, Some(7_321));
    assert!(runs <= 30, "{runs} runs");
}

#[test]
fn a_fall_from_three_in_four_is_blamed_as_surely_as_stated() {
    let mut rng = Rng::with_seed(75);
    let (mut named, mut wrong, mut allowed) = (0, 0.0, 0.0);
    for _ in 0..150 {
        let culprit = rng.usize(1..=32);
        let mut search = Search::new(33, 1, Noisy);
        finish(&mut search, |probe, _| {
            rng.f64() < if probe.commit < culprit { 0.75 } else { 0.25 }
        });
        if let Conclusion { culprit: Some(blamed), probability, .. } = search.conclusion() {
            named += 1;
            wrong += f64::from(blamed != culprit);
            allowed += 1.0 - probability;
        }
    }
    assert!(named >= 130 && wrong <= allowed, "{wrong} of {named} wrong, {allowed:.1} allowed");
}

/// Nine commits, with ten stored rounds on the first and one on the last.
fn set_with_history(cases: usize, mut passes: impl FnMut(usize, usize) -> bool) -> Search {
    let mut search = Search::new(9, 1, Set(cases));
    for commit in [0; 10].into_iter().chain([8]) {
        (0..cases).for_each(|case| search.observe(commit, 0, case, passes(commit, case)));
    }
    search
}

#[test]
fn a_common_fall_is_traced_with_several_cases_a_probe_and_none_that_never_pass() {
    let mut rng = Rng::with_seed(5);
    let mut passes = |commit: usize, case: usize| {
        rng.f64() < [0.0, 0.5, 0.98][case % 3] * if commit < 5 { 1.0 } else { 0.7 }
    };
    let mut search = set_with_history(60, &mut passes);

    let probes = finish(&mut search, |probe, case| passes(probe.commit, case));

    assert_eq!(search.conclusion().culprit, Some(5));
    let runs = Vec::from_iter(probes.iter().flat_map(|probe| &probe.cases));
    assert!(runs.len() >= 3 * probes.len(), "{probes:?}");
    assert!(runs.iter().all(|&case| case % 3 != 0), "{probes:?}");
}

#[test]
fn two_cases_that_broke_among_5000_are_found_in_few_runs() {
    let passes =
        |commit, case: usize| case % 2 == 1 && (commit < 3 || ![77, 4_321].contains(&case));
    let mut search = set_with_history(5_000, passes);

    let probes = finish(&mut search, |probe, case| passes(probe.commit, case));

    assert_eq!(search.conclusion().culprit, Some(3));
    assert!(probes.iter().map(|probe| probe.cases.len()).sum::<usize>() <= 30, "{probes:?}");
}

#[test]
fn a_set_that_did_not_change_gives_no_candidates() {
    for passing in [0, 7, 20] {
        let mut search = Search::new(9, 1, Set(20));
        let probes = finish(&mut search, |_, case| case < passing);

        let conclusion = search.conclusion();
        assert_eq!(conclusion.candidates, [], "{passing} pass");
        assert!(conclusion.probability > 0.9, "{passing} pass: {conclusion:?}");
        let mut later = probes.iter().filter(|probe| probe.commit > 0);
        assert!(later.all(|probe| probe.cases.iter().all(|&case| case < passing)));
    }
}

#[test]
fn a_preferred_case_saves_runs_and_a_wrong_preference_hides_nothing() {
    let runs = |preferred| {
        let mut search = Search::new(9, 1, Set(100));
        search.prefer(0, preferred);
        let probes = finish(&mut search, |probe, case| case != 90 || probe.commit < 4);
        assert_eq!(search.conclusion().culprit, Some(4));
        probes.iter().map(|probe| probe.cases.len()).sum::<usize>()
    };
    let [right, wrong] = [90, 50].map(runs);
    assert!(2 * right < wrong, "{right} runs against {wrong}");
}

#[test]
fn a_retired_case_is_not_asked() {
    let mut search = Search::new(9, 1, Set(4));
    search.retire_case(0, 2);
    let probes = finish(&mut search, |probe, _| probe.commit < 6);
    assert!(probes.iter().all(|probe| !probe.cases.contains(&2)));
    assert_eq!(search.conclusion().culprit, Some(6));
}
