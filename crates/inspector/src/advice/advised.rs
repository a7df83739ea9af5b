//! An inspection together with its advice, as JSON and as text for a model.

use muster_protocol::{
    browser::{Action, InvalidPlan},
    prose::list,
    requirement::{Forecast, Requirement},
};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::json;

use super::{
    Defect, Next,
    defect::CANNOT_LOOK,
    failure::{FailedStep, Failure, quote},
    rules::{Offer, OfferKind},
};
use crate::{
    ElementState, ErrorCode, Inspection, Receipt, Screenshot, Status, StepErrorCode,
    explain::and_more,
};

/// Its JSON is that of its [`AdvisedReceipt`].
#[derive(Clone, Debug)]
pub struct Advised {
    /// `None` if the request was refused.
    pub receipt: Option<Receipt>,
    pub screenshots: Vec<Screenshot>,
    /// `None` for a pass.
    pub next: Option<Next>,
    /// What is wrong with the page, if Muster tested a requirement on it and found it wanting.
    pub defect: Option<Defect>,
    ending: Option<Ending>,
    proves: bool,
    caveat: Option<String>,
}

/// How an inspection fell short of a pass.
#[derive(Clone, Debug)]
pub(super) struct Ending {
    kind: Kind,
    code: String,
    clause: String,
    /// Sentences on what was measured, each with a space before it.
    measured: String,
    correctable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Refused,
    Failed,
    Incomplete,
    /// The page may work where Muster cannot look.
    Undecided,
}

impl Advised {
    pub(super) fn pass(inspection: Inspection, proves: bool, caveat: Option<String>) -> Self {
        let Inspection { receipt, screenshots } = inspection;
        let receipt = Some(receipt);
        Self { receipt, screenshots, next: None, defect: None, ending: None, proves, caveat }
    }

    pub(super) fn not_passed(
        inspection: Option<Inspection>,
        mut ending: Ending,
        offer: Offer,
        defect: Option<Defect>,
        forecast: Forecast,
    ) -> Self {
        if offer.kind == (OfferKind::Leave { is_undecided: true }) && ending.kind != Kind::Refused {
            ending = Ending::new(Kind::Undecided, CANNOT_LOOK, ending.clause, false);
        }
        let opening = match ending.kind {
            Kind::Refused | Kind::Failed => "Failed",
            Kind::Incomplete => "Incomplete",
            Kind::Undecided => "Not verified",
        };
        let account = format!("{opening}: {}.{}", ending.clause, ending.measured);
        // A budget that would wait for one corrected call does not wait for a repair.
        let is_repair = offer.kind == OfferKind::Repair;
        let next = if forecast.ends(ending.correctable) || (is_repair && forecast.other) {
            let found = defect.as_ref().map(|it| format!(" Tested directly, {}.", it.clause));
            Next::answer(&(account + &found.unwrap_or_default()))
        } else {
            // A page that must be self-contained is told so by its repair.
            let was_deprived = |it: &Receipt| it.requests.may_be_at_fault() && !it.self_contained;
            Next::offering(
                &account,
                offer,
                inspection.as_ref().is_some_and(|it| was_deprived(&it.receipt)),
            )
        };
        let (receipt, screenshots) = inspection.map(|it| (it.receipt, it.screenshots)).unzip();
        Self {
            receipt,
            screenshots: screenshots.unwrap_or_default(),
            next: Some(next),
            defect,
            ending: Some(ending),
            proves: false,
            caveat: None,
        }
    }

    pub fn passed(&self) -> bool {
        self.ending.is_none()
    }

    /// Whether the request was not valid, so that none of its steps ran.
    pub fn refused(&self) -> bool {
        self.ending.as_ref().is_some_and(|ending| ending.kind == Kind::Refused)
    }

    /// Whether it says nothing of the page: its plan was refused, its server is not there, or what
    /// it sought may be where Muster cannot look.
    pub fn is_undecided(&self) -> bool {
        let is_blind = self.ending.as_ref().is_some_and(|ending| ending.kind == Kind::Undecided);
        let code =
            self.receipt.as_ref().map_or(Some(ErrorCode::InvalidRequest), |it| it.error_code);
        is_blind || matches!(code, Some(ErrorCode::InvalidRequest | ErrorCode::Unreachable))
    }

    /// Whether it is the sort of failure that other arguments may mend.
    pub fn correctable(&self) -> bool {
        self.ending.as_ref().is_some_and(|ending| ending.correctable)
    }

    /// Whether it is a pass that proves the change, or leaves an earlier proof standing.
    pub fn proves(&self) -> bool {
        self.proves
    }

    /// `None` for a pass. Otherwise a clause that a person can act on, starting in lower case.
    pub fn failure(&self) -> Option<String> {
        Some(self.ending.as_ref()?.clause.clone())
    }

    /// `None` for a pass. Otherwise a stable word for the failure: from `verify`, the
    /// [`Defect::code`]; or else one such as `invalid_request`, `no_match` or `incomplete`.
    pub fn code(&self) -> Option<&str> {
        Some(&self.ending.as_ref()?.code)
    }

    /// All that a model needs: the result, and the arguments to send next.
    pub fn text(&self) -> String {
        if let Some(next) = &self.next {
            let plan = next.plan().map(|plan| format!("\n{}", json!(plan)));
            return format!("{}{}", next.text(), plan.unwrap_or_default());
        }
        let mut sentences = vec!["Passed: every step held.".to_owned()];
        match self.receipt.as_ref().and_then(Failure::of) {
            Some(Failure::Page(trouble)) => {
                sentences.push(format!(
                    "But {}, so it proves no change.",
                    Defect::from(&trouble).clause
                ));
            }
            _ if self.proves => sentences.push("The change is proven on this snapshot.".to_owned()),
            _ => {}
        }
        sentences.extend(self.caveat.clone());
        if let Some(receipt) = &self.receipt
            && let [first, others @ ..] = &receipt.requests.blocked_requests[..]
        {
            let lacked = and_more(&quote(first), others.len());
            sentences.push(format!("It did without {lacked}, which pages cannot reach here."));
        }
        sentences.join(" ")
    }
}

/// A receipt with what to do next, as it is printed and stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AdvisedReceipt {
    #[serde(flatten)]
    pub inspected: Inspected,
    pub proves: bool,
    pub next: Option<Next>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Inspected {
    Receipt(Box<Receipt>),
    Refused { status: Status, error_code: ErrorCode, reason: Option<String> },
}

impl From<&Advised> for AdvisedReceipt {
    fn from(Advised { receipt, ending, proves, next, .. }: &Advised) -> Self {
        let reason = ending.as_ref().map(|ending| ending.clause.clone());
        let inspected = match receipt.clone() {
            None => Inspected::Refused {
                status: Status::Failed,
                error_code: ErrorCode::InvalidRequest,
                reason,
            },
            Some(mut receipt) => {
                if let Some(Ending { kind, .. }) = ending {
                    // A receipt that failed by itself already says why.
                    if receipt.status != Status::Failed || *kind == Kind::Undecided {
                        receipt.reason = reason;
                    }
                    if *kind == Kind::Undecided {
                        receipt.error_code = Some(ErrorCode::CannotLook);
                    }
                    receipt.status =
                        if *kind == Kind::Incomplete { Status::Incomplete } else { Status::Failed };
                }
                Inspected::Receipt(receipt.into())
            }
        };
        Self { inspected, proves: *proves, next: next.clone() }
    }
}

impl Serialize for Advised {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        AdvisedReceipt::from(self).serialize(serializer)
    }
}

impl Ending {
    fn new(kind: Kind, code: &str, clause: String, correctable: bool) -> Self {
        Self { kind, code: code.to_owned(), clause, measured: String::new(), correctable }
    }

    pub fn refused(invalid: &InvalidPlan) -> Self {
        let clause = format!("the plan is not valid: {invalid}");
        Self::new(Kind::Refused, "invalid_request", clause, true)
    }

    pub fn defective(defect: &Defect, receipt: &Receipt) -> Self {
        let clause = defect.clause.clone();
        let is_its_cause = defect.code == "blocked_request";
        let clause = if is_its_cause { clause } else { receipt.requests.explaining(clause) };
        Self::new(Kind::Failed, defect.code, clause, false)
    }

    /// Every step passed, so a `failure` can only be an error that the page threw.
    pub fn incomplete(requirement: &Requirement, failure: Option<&Failure>) -> Self {
        let (item, control) = (quote(&requirement.item), quote(&requirement.control));
        let lack = match failure {
            Some(Failure::Page(trouble)) => Defect::from(trouble).clause,
            _ => format!("they do not prove that one click on {control} changes {item}"),
        };
        let clause = format!("the steps passed, but {lack}");
        Self::new(Kind::Incomplete, "incomplete", clause, failure.is_none())
    }

    pub fn failed(receipt: &Receipt, failure: Option<&Failure>) -> Self {
        let (code, measured) = match failure {
            Some(Failure::Page(trouble)) => (Defect::from(trouble).code, String::new()),
            Some(Failure::Step(step)) => (step.code.as_str(), measurements(receipt, step)),
            None => Default::default(),
        };
        let clause = receipt.failure().unwrap_or_default();
        let correctable = failure.is_some_and(Failure::is_correctable);
        Self { measured, ..Self::new(Kind::Failed, code, clause, correctable) }
    }
}

/// Models take a measurement for the page's source, or blame the timing, unless they are told.
fn measurements(receipt: &Receipt, failed: &FailedStep) -> String {
    use StepErrorCode::{ClickFailed, Unstable, VisibilityMismatch};
    let (Some(state), ClickFailed | Unstable | VisibilityMismatch) = (&failed.state, failed.code)
    else {
        return String::new();
    };
    let ElementState { display, visibility, opacity, rect_count, .. } = state;
    let clicks =
        receipt.steps.iter().filter(|step| step.passed() && step.action() == Action::Click);
    let clicks = list(clicks.map(|step| format!("step {}", step.index + 1)));
    let when = if clicks.is_empty() {
        "before any click".to_owned()
    } else {
        format!("after the clicking in {clicks}")
    };
    format!(
        " It measured display {display}, visibility {visibility}, opacity {opacity} and rectCount \
         {rect_count}, {when}. The page's scripts had run and it was given time, so waiting longer \
         would not help."
    )
}
