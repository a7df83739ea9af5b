//! Why a round exists.

use muster_protocol::{RoundNumber, words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Qualification,
    /// One probe of `muster bisect`.
    Bisection,
    /// The runs of `muster compare`.
    Compare,
    /// `muster try`, on someone's working tree.
    Try,
    /// This earlier round's evidence under later checks.
    Regrade(RoundNumber),
    /// Something that this round needs to know.
    Serving(RoundNumber, SubRound),
}

words! {
    SubRound {
        /// How the base does.
        Base = "base",
        /// How the last good commit does.
        Control = "control",
        /// Whether the change's tests fail on the base.
        Proof = "proof",
        /// Where the two guards differ.
        Replay = "replay",
    }
}

impl SubRound {
    pub fn is_control(self) -> bool {
        matches!(self, Self::Base | Self::Control)
    }
}

impl Purpose {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Qualification => "qualification",
            Self::Bisection => "bisection",
            Self::Compare => "compare",
            Self::Try => "try",
            Self::Regrade(_) => "regrade",
            Self::Serving(_, kind) => kind.as_str(),
        }
    }

    pub fn regrade_of(self) -> Option<RoundNumber> {
        if let Self::Regrade(round) = self { Some(round) } else { None }
    }

    pub fn serves(self) -> Option<RoundNumber> {
        if let Self::Serving(round, _) = self { Some(round) } else { None }
    }

    /// The round whose controls this one runs.
    pub fn controls(self) -> Option<RoundNumber> {
        match self {
            Self::Serving(round, kind) if kind.is_control() => Some(round),
            _ => None,
        }
    }

    pub fn stored(purpose: &str, regrade_of: Option<i64>, serves: Option<i64>) -> Self {
        match (regrade_of, serves.zip(purpose.parse().ok())) {
            (Some(round), _) => Self::Regrade(round.into()),
            (_, Some((round, kind))) => Self::Serving(round.into(), kind),
            _ => ([Self::Bisection, Self::Compare, Self::Try].into_iter())
                .find(|it| it.as_str() == purpose)
                .unwrap_or(Self::Qualification),
        }
    }
}
