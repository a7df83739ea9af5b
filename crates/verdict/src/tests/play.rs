//! Plays rounds with their reruns and controls, as the coordinator does.

use std::mem;

use super::*;

impl Round {
    /// Plays the next round, on a new commit whose controls all pass. `run` is given a cell and
    /// how many attempts it has had.
    pub(super) fn play<A: Into<Attempt>>(
        &mut self,
        run: impl FnMut(usize, usize) -> A,
    ) -> Judgement {
        self.play_beside(run, |_, _| Passed)
    }

    pub(super) fn play_beside<A: Into<Attempt>>(
        &mut self,
        mut run: impl FnMut(usize, usize) -> A,
        mut control: impl FnMut(usize, usize) -> Outcome,
    ) -> Judgement {
        self.state = RoundState::Running;
        self.scenarios.iter_mut().for_each(|scenario| scenario.reruns_left = 40);
        for (index, cell) in self.cells.iter_mut().enumerate() {
            cell.attempts = (0..self.repeat as usize).map(|at| run(index, at).into()).collect();
            cell.control = Control::default();
        }
        loop {
            let Wanted { reruns, controls, .. } = wanted(self);
            for &index in &reruns {
                let cell = &mut self.cells[index];
                cell.attempts.push(run(index, cell.attempts.len()).into());
                cell.control.is_followed = cell.control.asked > 0;
                self.scenarios[cell.scenario].reruns_left -= 1;
            }
            for &(index, _) in controls.iter().filter(|_| reruns.is_empty()) {
                let Control { asked, attempts, .. } = &mut self.cells[index].control;
                for _ in 0..if *asked == 0 { self.repeat } else { 1 } {
                    attempts.push(control(index, attempts.len()).into());
                    *asked += 1;
                }
            }
            if reruns.is_empty() && controls.is_empty() {
                break;
            }
        }
        self.state = RoundState::Finished;
        let mut judgement = judge(self);
        if !self.is_change {
            let histories = mem::take(&mut judgement.histories);
            self.scenarios.iter_mut().zip(histories).for_each(|(it, history)| it.history = history);
        }
        self.number.0 += 1;
        self.commit = format!("c{}", self.number);
        judgement
    }

    pub(super) fn runs(&self) -> Vec<usize> {
        self.cells.iter().map(|cell| cell.attempts.len()).collect()
    }

    pub(super) fn controls(&self) -> Vec<usize> {
        self.cells.iter().map(|cell| cell.control.attempts.len()).collect()
    }
}

impl Judgement {
    pub(super) fn classes(&self) -> Vec<Class> {
        self.findings.iter().map(|finding| finding.class).collect()
    }
}

/// One scenario, `create`, on both hosts.
pub(super) fn branch(noisy: bool, passing_rounds: usize) -> Round {
    let mut round = round();
    round.add("create", 0, &[], &[]);
    round.add("create", 1, &[], &[]);
    round.scenarios[0].noisy = noisy;
    for _ in 0..passing_rounds {
        round.play(|_, _| Passed);
    }
    round
}

/// The laptop follows `script` and then repeats its end, while the tower passes.
pub(super) fn laptop(script: &[Outcome]) -> impl FnMut(usize, usize) -> Outcome {
    move |cell, attempt| if cell == 0 { script[attempt.min(script.len() - 1)] } else { Passed }
}

/// Each cell passes at its rate, by the same draws in every run of the tests.
pub(super) fn at(rates: &[f64], seed: u64) -> impl FnMut(usize, usize) -> Outcome + use<> {
    let (rates, mut random) = (rates.to_vec(), fastrand::Rng::with_seed(seed));
    move |cell, _| if random.f64() < rates[cell] { Passed } else { Failed }
}
