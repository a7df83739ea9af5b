//! Finds the commit at which a pass rate or a set's score fell.

mod bisector;
mod question;
mod scope;

pub use self::question::{BisectionRequest, Question};
