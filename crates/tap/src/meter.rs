//! Adds up the measures of one action. One that cannot be told is left out, and never guessed.

use std::time::Duration;

use muster_protocol::{
    evidence::{Divergence, Tapped},
    measure,
};

use crate::{
    answer::Answer,
    exchange::{Outcome, Timing},
    prompt::Reuse,
};

/// Tokens that all come within this time were held back and sent together.
const MIN_GENERATING: Duration = Duration::from_millis(5);

#[derive(Default)]
pub(crate) struct Meter {
    answered: u64,
    input: Count,
    cached: Count,
    output: Count,
    first_token: Ratio,
    speed: Ratio,
    reused: Ratio,
    /// With what was lost there.
    worst: Option<(Divergence, usize)>,
}

#[derive(Default)]
struct Count {
    sum: u64,
    /// How many calls told it.
    told: u64,
}

#[derive(Default)]
struct Ratio {
    over: f64,
    under: f64,
}

impl Meter {
    pub fn add_call(&mut self, outcome: &Outcome, timing: &Timing, answer: Option<&Answer>) {
        if let Some((first, _)) = timing.tokens {
            self.first_token.add((first - timing.began).as_secs_f64(), 1.0);
        }
        if *outcome != Outcome::Answered {
            return;
        }
        self.answered += 1;
        let Some(Answer { usage, generating, .. }) = answer else { return };
        self.input.add(usage.input);
        self.cached.add(usage.cached);
        self.output.add(usage.output);

        let streaming = timing.tokens.map(|(first, last)| last - first);
        match (usage.output, streaming.filter(|time| *time >= MIN_GENERATING), generating) {
            // The first token was made before that time began.
            (Some(tokens @ 2..), Some(time), _) => {
                self.speed.add((tokens - 1) as f64, time.as_secs_f64());
            }
            (Some(tokens @ 2..), None, Some(time)) if !time.is_zero() => {
                self.speed.add(tokens as f64, time.as_secs_f64());
            }
            _ => {}
        }
    }

    pub fn add_reuse(&mut self, Reuse { shared, total, divergence }: Reuse) {
        self.reused.add(shared as f64, total as f64);
        let lost = |at: &Option<(Divergence, usize)>| at.as_ref().map(|(_, lost)| *lost);
        if lost(&divergence) > lost(&self.worst) {
            self.worst = divergence;
        }
    }

    pub fn read(self) -> Tapped {
        let whole = |Count { sum, told }| (told > 0 && told == self.answered).then_some(sum as f64);
        let measures = [
            (measure::MODEL_CALLS, Some(self.answered as f64)),
            (measure::TOKENS_IN, whole(self.input)),
            (measure::TOKENS_CACHED, whole(self.cached)),
            (measure::TOKENS_OUT, whole(self.output)),
            (measure::FIRST_TOKEN_SECONDS, self.first_token.value()),
            (measure::TOKENS_PER_SECOND, self.speed.value()),
            (measure::PREFIX_REUSED, self.reused.value()),
        ];
        let told = measures.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
        let divergence = self.worst.map(|(divergence, _)| divergence);
        Tapped { measures: told.collect(), divergence, refusal: None }
    }
}

impl Count {
    fn add(&mut self, count: Option<u64>) {
        self.sum = self.sum.saturating_add(count.unwrap_or(0));
        self.told += u64::from(count.is_some());
    }
}

impl Ratio {
    fn add(&mut self, over: f64, under: f64) {
        self.over += over;
        self.under += under;
    }

    fn value(&self) -> Option<f64> {
        (self.under > 0.0).then(|| self.over / self.under)
    }
}
