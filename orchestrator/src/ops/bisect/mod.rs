//! Finds the commit at which a pass rate or a set's score fell, or a measure got worse.

mod bisector;
mod limits;
mod question;
mod scope;

pub use self::question::{BisectionRequest, Question};
