//! Sums over every choice of the hosts, or the cases, that a fall may have touched.
//!
//! Each member is touched at the same odds, on the condition that at least one is. The Bayes factor
//! of the whole is then ∏(1 + odds × factor) − 1, over the same with every factor at one.

/// Keeps a hopeless hypothesis's odds above zero, so that they can be divided by.
const MIN_LN_FACTOR: f64 = -200.0;

/// One member's part in the product, as a log.
#[derive(Clone, Copy, Debug)]
pub(super) struct Member(f64);

impl Member {
    pub(super) fn new(odds: f64, ln_factor: f64) -> Self {
        let ln_odds = odds.ln() + ln_factor.max(MIN_LN_FACTOR);
        Self(ln_odds.max(0.0) + (-ln_odds.abs()).exp().ln_1p())
    }

    /// The probability that it is touched, were there no condition.
    pub(super) fn touched(self) -> f64 {
        -(-self.0).exp_m1()
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Subset {
    pub ln_factor: f64,
    /// The probability that the condition holds. Dividing [`Member::touched`] by it adds it.
    pub any_touched: f64,
}

impl Subset {
    /// Each member comes with the number that are like it.
    pub(super) fn of(odds: f64, members: impl Iterator<Item = (Member, usize)>) -> Self {
        let (mut ln_product, mut size) = (f64::MIN_POSITIVE, 0);
        for (Member(ln_part), count) in members {
            ln_product += ln_part * count as f64;
            size += count;
        }
        let ln_empty = odds.ln_1p() * size.max(1) as f64;
        let [any_touched, any_at_first] = [ln_product, ln_empty].map(|ln| -(-ln).exp_m1());
        Self { ln_factor: ln_product - ln_empty + (any_touched / any_at_first).ln(), any_touched }
    }
}
