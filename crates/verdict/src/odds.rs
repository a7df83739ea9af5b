//! Adds evidence up: over one host's cells, and then over hosts.

use std::{array, f64::consts::LN_2, rc::Rc};

use crate::{
    model::{ByFall, Fit, LEFT, Reading, information},
    prior::{mean, normalise, normalised},
};

/// How likely a fall is to be on exactly one host, on any set of hosts, or on all of them.
const SPREADS: [f64; 3] = [0.15, 0.7, 0.15];

/// The cells of one host that are supposed to fall together, by one factor.
pub(crate) struct Group {
    /// Each with its index among the round's cells.
    pub members: Vec<(usize, Rc<Fit>)>,
    pub fall: Hypothesis,
    pub drift: Hypothesis,
    /// The log of how likely each member is to have broken by itself.
    ln_lone: f64,
}

pub(crate) struct Hypothesis {
    /// The log Bayes factor against nothing having changed.
    pub ln_factor: f64,
    /// How deep it is, if it holds.
    depths: ByFall,
}

/// What one more run would tell.
pub(crate) struct RunValue {
    pub rerun: f64,
    pub control: f64,
}

impl Group {
    /// Each member may also have broken by itself, with the probability `lone`. So one task that
    /// fails again and again does not pass for a fall of them all.
    pub fn new(members: Vec<(usize, Rc<Fit>)>, depths: &ByFall, lone: f64) -> Self {
        let ln_lone = lone.ln();
        let suppose = |readings: fn(&Fit) -> &ByFall<Reading>| {
            let mut logs = normalised(*depths).map(f64::ln);
            for (_, fit) in &members {
                let broken = ln_broken(fit, ln_lone);
                let level = ln_add(0.0, broken);
                for (log, reading) in logs.iter_mut().zip(readings(fit)) {
                    if log.is_finite() {
                        *log += ln_add(reading.ln_factor, broken) - level;
                    }
                }
            }
            let ln_factor = normalise(&mut logs);
            Hypothesis { ln_factor, depths: logs }
        };
        Self { fall: suppose(|fit| &fit.fall), drift: suppose(|fit| &fit.drift), members, ln_lone }
    }

    /// The log Bayes factor for the commit against the host, which only controls can move.
    pub fn lead(&self) -> f64 {
        self.fall.ln_factor - self.drift.ln_factor
    }

    /// That of the most solid member, if there was a fall.
    pub fn solidity(&self) -> f64 {
        let of = |fit: &Fit| mean(&self.fall.depths, &fit.fall.map(|reading| reading.solidity));
        self.members.iter().map(|(_, fit)| of(fit)).fold(0.0, f64::max)
    }

    pub fn worth(&self, fit: &Fit) -> RunValue {
        let after = mean(&self.fall.depths, &array::from_fn(|at| fit.fall[at].before * LEFT[at]));
        let before = mean(&self.fall.depths, &fit.fall.map(|reading| reading.before));
        // A member that has broken by itself says nothing more of the others.
        let broken = ln_broken(fit, self.ln_lone);
        let sound =
            |reading: Reading| (reading.ln_factor - ln_add(reading.ln_factor, broken)).exp();
        let sound = mean(&self.fall.depths, &fit.fall.map(sound));
        RunValue {
            rerun: sound * information(fit.rate, after),
            control: sound * information(fit.rate, before),
        }
    }
}

fn ln_broken(fit: &Fit, ln_lone: f64) -> f64 {
    ln_lone + ln_add(fit.fall[0].ln_factor, fit.drift[0].ln_factor)
}

/// The evidence for a fall somewhere in the fleet.
pub(crate) struct Odds {
    /// The Bayes factor for a fall on some host against a fall on none.
    pub factor: f64,
    /// For each host, the probability that it is among those that fell, if any did.
    pub blame: Vec<f64>,
}

impl Odds {
    /// From each host's log Bayes factor.
    pub fn of(hosts: impl IntoIterator<Item = f64>) -> Self {
        // Keeps the sums below finite, however many runs there are.
        let hosts: Vec<f64> = hosts.into_iter().map(|host| host.clamp(-200.0, 200.0)).collect();
        if hosts.is_empty() {
            return Self { factor: 0.0, blame: Vec::new() };
        }
        let count = hosts.len() as f64;

        // The sum over all non-empty sets of hosts of their factors' product is Π(1 + factor) − 1.
        let ln_product: f64 = hosts.iter().map(|host| host.exp().ln_1p()).sum();
        let ln_sets = ln_minus_one(ln_product);
        let ln_singles = hosts.iter().copied().fold(f64::NEG_INFINITY, ln_add);
        let spreads = [
            SPREADS[0].ln() + ln_singles - count.ln(),
            SPREADS[1].ln() + ln_sets - ln_minus_one(count * LN_2),
            SPREADS[2].ln() + hosts.iter().sum::<f64>(),
        ];
        let ln_factor = spreads.into_iter().fold(f64::NEG_INFINITY, ln_add);

        let [one, set, all] = spreads.map(|spread| (spread - ln_factor).exp());
        let blame = |&host: &f64| {
            let in_set = host - host.exp().ln_1p() + ln_product - ln_sets;
            one * (host - ln_singles).exp() + set * in_set.exp() + all
        };
        Self { factor: ln_factor.exp(), blame: hosts.iter().map(blame).collect() }
    }

    /// What a fall on one of so many hosts counts for, when the others show none.
    pub fn share_of_one(hosts: usize) -> f64 {
        Self::of((0..hosts).map(|host| if host == 0 { 0.0 } else { f64::NEG_INFINITY })).factor
    }
}

/// ln(eᵃ + eᵇ), without overflow. One of them must be finite.
fn ln_add(a: f64, b: f64) -> f64 {
    a.max(b) + (-(a - b).abs()).exp().ln_1p()
}

/// ln(eˣ − 1), without overflow.
fn ln_minus_one(x: f64) -> f64 {
    x + (-(-x).exp_m1()).ln()
}
