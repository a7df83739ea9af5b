//! Why an inspection did not pass, in the terms that decide what comes next.

use muster_protocol::prose::excerpt;

use crate::{
    BlindSpot, BlindSpotKind, ElementState, ErrorCode, PageErrors, Receipt, Status, StepErrorCode,
};

const MAX_QUOTED_CHARS: usize = 120;

#[derive(Clone, Debug)]
pub(super) enum Failure {
    /// No other plan would have done better.
    Page(PageFailure),
    Step(FailedStep),
}

/// In order of precedence, and all before any failed step, which they may have caused.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum PageFailure {
    Unreachable(String),
    /// It hung, or crashed.
    Unresponsive(String),
    Setup(String),
    Threw(String),
    /// It had to be self-contained, and asked for this.
    Refused(String),
    /// It tried to go to this address, outside its site.
    Left(String),
}

#[derive(Clone, Debug)]
pub(super) struct FailedStep {
    pub index: usize,
    pub code: StepErrorCode,
    pub state: Option<ElementState>,
    /// What was found instead.
    pub reason: String,
    pub blind_spot: Option<BlindSpot>,
}

impl Failure {
    /// Page errors count even where every step passed, since they void a proof.
    pub fn of(receipt: &Receipt) -> Option<Self> {
        let step = FailedStep::of(receipt);
        let requests = &receipt.requests;
        let refused = requests.blocked_requests.first().filter(|_| receipt.self_contained);
        let spot = step.as_ref().and_then(|step| step.blind_spot.as_ref());
        let trouble = match &receipt.reason {
            Some(reason) => Some(PageFailure::of_fault(receipt.error_code?, reason.clone())),
            None => PageFailure::thrown(receipt.page_errors.as_ref(), spot)
                .or_else(|| refused.map(|address| PageFailure::Refused(quote(address))))
                .or_else(|| Some(PageFailure::Left(quote(requests.left_for.as_ref()?)))),
        };
        trouble.map(Self::Page).or(step.map(Self::Step))
    }

    /// Whether the plan was at fault, as far as the receipt alone can tell.
    pub fn is_correctable(&self) -> bool {
        matches!(self, Self::Step(step) if step.is_about_locator())
    }
}

impl PageFailure {
    /// A page may throw only because its prompt got no answer.
    pub fn thrown(errors: Option<&PageErrors>, spot: Option<&BlindSpot>) -> Option<Self> {
        let is_excused = spot.is_some_and(|spot| spot.kind == BlindSpotKind::Prompt);
        errors?.messages.first().filter(|_| !is_excused).map(|message| Self::Threw(quote(message)))
    }

    pub fn of_fault(code: ErrorCode, reason: String) -> Self {
        match code {
            ErrorCode::InvalidRequest | ErrorCode::SetupFailed => Self::Setup(reason),
            ErrorCode::Timeout | ErrorCode::Unavailable | ErrorCode::CannotLook => {
                Self::Unresponsive(reason)
            }
            ErrorCode::Unreachable => Self::Unreachable(reason),
        }
    }
}

impl FailedStep {
    fn of(receipt: &Receipt) -> Option<Self> {
        let step = receipt.steps.last().filter(|step| step.status == Status::Failed)?;
        Some(Self {
            index: step.index,
            code: step.error_code?,
            state: step.before.as_ref().and_then(|before| before.element.clone()),
            reason: step.reason.clone().unwrap_or_default(),
            blind_spot: step.blind_spot.clone(),
        })
    }

    pub fn is_about_locator(&self) -> bool {
        use StepErrorCode::{InvalidSelector, NoMatch, SelectorNotUnique};
        matches!(self.code, InvalidSelector | NoMatch | SelectorNotUnique)
    }
}

/// Text from a page or a request: short, on one line, and unable to close its own quotes.
pub(super) fn quote(text: &str) -> String {
    format!("{:?}", excerpt(text, MAX_QUOTED_CHARS))
}
