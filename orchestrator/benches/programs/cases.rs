//! The pages of a task set of 5,000 cases, and of one with a hundredth of that.

use crate::{
    harness::project,
    history::History,
    scores::{Scores, race},
};

const ROUNDS: usize = 32;
const REQUESTS: usize = 15;
/// For a hundred times the cases.
const MOST: f64 = 25.0;

/// A third of the cases never pass, and one more breaks.
const CONFIG: &str = "
    hosts = { one = { local = true, slots = 4 }, two = { local = true, slots = 4 } }
    [[scenarios]]
    name = 'sums'
    cases = 'sums.csv'
    run = 'test $((MUSTER_CASE % 3)) != 0 && test $MUSTER_CASE != 7 -o ! -e broken'
";

const PAGES: [&str; 5] = ["/", "/rounds", "/rounds/2", "/rounds/2?set=sums", "/scenarios/sums"];

pub fn measure(scores: &mut Scores) {
    let [small, large] = [50, 5000].map(|cases| {
        let project = project(CONFIG);
        let ids = String::from_iter((1..=cases).map(|id| format!("{id}\n")));
        project.write("sums.csv", &format!("id\n{ids}"));
        History::of(project, ROUNDS)
    });
    for page in PAGES {
        let [time, baseline] = race(REQUESTS, [&|| large.get(page), &|| small.get(page)]);
        scores.ratio(page, time, baseline, MOST);
    }
}
