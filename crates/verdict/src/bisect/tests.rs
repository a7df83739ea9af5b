//! Drives searches with scripted results. `benches/bisection.rs` measures them under noise.

use super::*;

/// Runs a search to its end, and returns what it asked for.
fn finish(search: &mut Search, mut passes: impl FnMut(Probe) -> bool) -> Vec<Probe> {
    let mut probes = Vec::new();
    while let Some(probe) = search.next() {
        search.observe(probe.commit, probe.host, passes(probe));
        probes.push(probe);
    }
    probes
}

fn candidates(search: &Search) -> Vec<usize> {
    search.conclusion().candidates.into_iter().map(|(commit, _)| commit).collect()
}

#[test]
fn a_clean_break_is_found_wherever_it_is() {
    for (commits, noisy) in [(2, false), (2, true), (3, false), (33, false), (33, true)] {
        for culprit in 1..commits {
            let mut search = Search::new(commits, 1, noisy);
            let runs = finish(&mut search, |probe| probe.commit < culprit).len();
            assert_eq!(search.conclusion().culprit, Some(culprit));
            assert_eq!(candidates(&search), [culprit]);
            assert!(noisy || runs <= 10, "{runs} runs to find {culprit} of {commits}");
        }
    }
}

#[test]
fn a_steady_scenario_survives_any_one_wrong_result() {
    for culprit in 1..17 {
        for wrong in 1..10 {
            let mut search = Search::new(17, 1, false);
            let mut run = 0;
            finish(&mut search, |probe| {
                run += 1;
                (probe.commit < culprit) != (run == wrong)
            });
            assert_eq!(search.conclusion().culprit, Some(culprit), "run {wrong} was wrong");
        }
    }
}

#[test]
fn ends_that_do_not_differ_give_no_candidates() {
    for (noisy, passed) in [(false, false), (false, true), (true, false), (true, true)] {
        for (commits, hosts) in [(2, 1), (20, 1), (20, 3)] {
            let mut search = Search::new(commits, hosts, noisy);
            finish(&mut search, |_| passed);
            let conclusion = search.conclusion();
            assert_eq!((conclusion.culprit, conclusion.candidates), (None, vec![]));
            assert!(conclusion.probability >= SURE_IF_NOISY);
        }
    }
}

#[test]
fn one_affected_host_among_six_is_enough() {
    for noisy in [false, true] {
        for affected in 0..6 {
            let mut search = Search::new(20, 6, noisy);
            finish(&mut search, |probe| probe.host != affected || probe.commit < 7);
            assert_eq!(search.conclusion().culprit, Some(7), "host {affected}, noisy: {noisy}");
        }
    }
}

#[test]
fn excluded_commits_give_a_range_only_when_they_hide_the_culprit() {
    for (culprit, expected) in [(9, 9..10), (10, 10..14), (12, 10..14), (13, 10..14), (14, 14..15)]
    {
        let mut search = Search::new(20, 1, false);
        (10..13).for_each(|commit| search.exclude(commit));
        let probes = finish(&mut search, |probe| probe.commit < culprit);
        assert!(probes.iter().all(|probe| !(10..13).contains(&probe.commit)));
        assert_eq!(search.conclusion().culprit, (expected.len() == 1).then_some(culprit));
        assert_eq!(candidates(&search), Vec::from_iter(expected));
    }
}

#[test]
fn a_search_that_can_run_nothing_suspects_every_commit() {
    let mut no_hosts = Search::new(5, 1, true);
    no_hosts.retire(0);
    let mut no_commits = Search::new(5, 1, true);
    (0..5).for_each(|commit| no_commits.exclude(commit));
    for mut search in [no_hosts, no_commits] {
        assert_eq!(search.next(), None);
        assert_eq!(search.conclusion().culprit, None);
        assert_eq!(candidates(&search), [1, 2, 3, 4]);
    }
}

#[test]
fn a_retired_host_is_not_asked() {
    let mut search = Search::new(20, 2, false);
    search.retire(1);
    let probes = finish(&mut search, |probe| probe.commit < 4);
    assert!(probes.iter().all(|probe| probe.host == 0));
    assert_eq!(search.conclusion().culprit, Some(4));
}

#[test]
fn stored_attempts_alone_can_show_a_fall_and_a_rise_is_not_one() {
    for (falls, expected) in [(true, vec![6]), (false, vec![])] {
        let mut search = Search::new(10, 2, true);
        for commit in (0..10).cycle().take(50_000) {
            search.observe(commit, 0, (commit < 6) == falls);
            search.observe(commit, 1, true);
        }
        assert_eq!(search.next(), None);
        assert_eq!(candidates(&search), expected);
        assert!(search.conclusion().probability > 0.99);
    }
}

#[test]
fn a_search_ends_though_no_result_comes_back() {
    let mut search = Search::new(4, 1, true);
    assert_eq!(std::iter::from_fn(|| search.next()).count(), MAX_RUNS);
}

#[test]
fn a_long_history_takes_few_runs() {
    let mut search = Search::new(10_000, 6, false);
    let runs = finish(&mut search, |probe| probe.commit < 7_321).len();
    assert_eq!(search.conclusion().culprit, Some(7_321));
    assert!(runs <= 25, "{runs} runs");
}
