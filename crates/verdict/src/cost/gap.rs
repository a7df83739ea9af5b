//! The distance between two samples of logarithms, and what many such distances show together.
//!
//! Agents' costs have long tails, so nothing here lets one value have its way.

/// A shift's size differs from cell to cell by this share of itself.
const SPREAD: f64 = 0.25;
/// The degrees of freedom of a single run's noise.
const TAIL: f64 = 3.0;
/// The furthest values of a sample count as at most this many times as far as the next.
const FREAK: f64 = 3.0;
/// In standard errors: what holds the truth 95% of the time, among the shifts that are reported.
const INTERVAL: f64 = 2.6;

#[derive(Clone, Copy, Debug)]
pub(super) struct Gap {
    /// Positive if the later sample is worse.
    pub size: f64,
    pub error: f64,
    /// Its noise is Student's, with these degrees of freedom.
    tail: f64,
}

impl Gap {
    /// `noise` is the standard deviation of one run. None if a sample is empty.
    pub fn between(earlier: &[f64], later: &[f64], noise: f64) -> Option<Self> {
        let (m, n) = (earlier.len() as f64, later.len() as f64);
        Some(Self {
            size: centre(later)? - centre(earlier)?,
            error: noise * (1.0 / m + 1.0 / n).sqrt(),
            tail: TAIL + m.min(n) - 1.0,
        })
    }

    /// How well a shift of about this size explains it, as a log density less a constant.
    pub fn ln_chance(self, shift: f64) -> f64 {
        let variance = self.variance(shift);
        let distance = (self.size - shift).powi(2) / variance;
        -0.5 * (variance.ln() + (self.tail + 1.0) * (distance / self.tail).ln_1p())
    }

    /// With any saving taken as none.
    pub fn at_least_zero(self) -> Self {
        Self { size: self.size.max(0.0), ..self }
    }

    /// The likelihood ratio of that shift against none.
    pub fn odds(self, shift: f64) -> f64 {
        (self.ln_chance(shift) - self.ln_chance(0.0)).exp()
    }

    fn variance(self, shift: f64) -> f64 {
        self.error.powi(2) + (SPREAD * shift).powi(2)
    }
}

/// The shift that some gaps have in common.
#[derive(Clone, Copy, Debug)]
pub(super) struct Estimate {
    pub size: f64,
    /// Half the width of its 95% interval.
    pub margin: f64,
}

impl Estimate {
    /// Steady cells weigh most, and a cell that is far from the others least.
    pub fn of(gaps: &[Gap]) -> Option<Self> {
        let mut size = centre(&Vec::from_iter(gaps.iter().map(|gap| gap.size)))?;
        let mut margin = 0.0;
        for _ in 0..8 {
            let (mut total, mut sum, mut variance) = (0.0, 0.0, 0.0);
            for gap in gaps {
                let weight = 1.0 / (gap.tail * gap.variance(size) + (gap.size - size).powi(2));
                let weight = weight * (gap.tail + 1.0);
                total += weight;
                sum += weight * gap.size;
                // Cells that plainly disagree widen the interval.
                let excess = ((gap.size - size).powi(2) - (3.0 * gap.error).powi(2)).max(0.0);
                variance += weight.powi(2) * (gap.error.powi(2) + excess);
            }
            (size, margin) = (sum / total, INTERVAL * variance.sqrt() / total);
        }
        Some(Self { size, margin })
    }
}

/// The mean of the middle half.
pub fn centre(values: &[f64]) -> Option<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let cut = (sorted.len() + 1) / 4;
    let middle = &sorted[cut..sorted.len() - cut];
    (!middle.is_empty()).then(|| middle.iter().sum::<f64>() / middle.len() as f64)
}

/// How far the values of some samples lie from their own centres.
#[derive(Clone, Copy, Default)]
pub(super) struct Scatter {
    /// Of the deviations, each scaled to stand for a standard deviation.
    sum: f64,
    pub freedom: f64,
}

impl Scatter {
    pub fn of(samples: [&[f64]; 4]) -> Self {
        let mut scatter = Self::default();
        for (sample, centre) in samples.into_iter().filter_map(|it| Some((it, centre(it)?))) {
            let n = sample.len() as f64;
            let mut deviations = Vec::from_iter(sample.iter().map(|value| (value - centre).abs()));
            deviations.sort_by(f64::total_cmp);
            // One freak run must not blind a steady cell for as long as it is in the baseline.
            let most = FREAK * deviations[sample.len() - 1 - (sample.len() + 2) / 7];
            let deviations: f64 = deviations.iter().map(|deviation| deviation.min(most)).sum();
            scatter.sum += deviations * (std::f64::consts::FRAC_PI_2 * (n - 1.0) / n).sqrt();
            scatter.freedom += n - 1.0;
        }
        scatter
    }

    pub fn deviation(self) -> Option<f64> {
        (self.freedom > 0.0).then(|| self.sum / self.freedom)
    }
}

/// To five digits, so that twice as much is 2 after its way through logarithms.
pub(super) fn rounded(value: f64) -> f64 {
    format!("{value:.4e}").parse().unwrap_or(value)
}
