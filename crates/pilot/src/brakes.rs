//! When the tester is stopped for a review, and when it is stopped for good.

pub(crate) const MAX_ITERATIONS: usize = 30;
pub(crate) const MAX_REVIEWS: usize = 10;
/// How many iterations, and also how many reviews, may follow each other with no new state.
pub(crate) const MAX_IDLE: usize = 3;

/// Only a state that the page has not been in counts as progress. An assertion never does.
#[derive(Debug, Default)]
pub(crate) struct Brakes {
    iterations: usize,
    reviews: usize,
    idle_iterations: usize,
    idle_reviews: usize,
    states: usize,
}

/// Why the pilot is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ReviewCause {
    Finished,
    Stalled,
    Spent,
}

impl Brakes {
    pub fn new() -> Self {
        Self { states: 1, ..Self::default() }
    }

    pub fn iterations(&self) -> usize {
        self.iterations
    }

    /// Counts an iteration, after which the page has been in this many different states.
    pub fn iterate(&mut self, states: usize) -> Option<ReviewCause> {
        self.iterations += 1;
        self.idle_iterations += 1;
        if states > self.states {
            (self.states, self.idle_iterations, self.idle_reviews) = (states, 0, 0);
        }
        if self.iterations >= MAX_ITERATIONS {
            Some(ReviewCause::Spent)
        } else {
            (self.idle_iterations >= MAX_IDLE).then_some(ReviewCause::Stalled)
        }
    }

    /// Counts a review that sends the tester on. The error names the limit that forbids it.
    pub fn resume(&mut self) -> Result<(), String> {
        self.reviews += 1;
        self.idle_reviews += 1;
        self.idle_iterations = 0;
        if self.iterations >= MAX_ITERATIONS {
            Err(format!("{MAX_ITERATIONS} iterations"))
        } else if self.idle_reviews >= MAX_IDLE {
            Err(format!("{MAX_IDLE} reviews with no change of state"))
        } else if self.reviews >= MAX_REVIEWS {
            Err(format!("{MAX_REVIEWS} reviews"))
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_new_state_puts_off_a_review() {
        let mut brakes = Brakes::new();
        let halts = [1, 1, 2, 2, 2, 2].map(|states| brakes.iterate(states));
        assert_eq!(halts, [None, None, None, None, None, Some(ReviewCause::Stalled)]);
    }

    #[test]
    fn reviews_end_soon_without_progress_and_in_the_end_with_it() {
        let reviews_allowed = |step: usize| {
            let mut brakes = Brakes::new();
            (1..).find(|review| {
                brakes.iterate(1 + review * step);
                brakes.resume().is_err()
            })
        };
        assert_eq!(reviews_allowed(0), Some(MAX_IDLE));
        assert_eq!(reviews_allowed(1), Some(MAX_REVIEWS));
    }
}
