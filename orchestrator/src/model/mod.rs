//! The config, plans, and the types that are stored.

pub mod bisection;
pub mod chunked;
pub mod comparison;
pub mod config;
pub mod conflicts;
pub mod environment;
pub mod grade;
pub mod judged;
pub mod measures;
pub mod packed;
pub mod place;
pub mod plan;
pub mod purpose;
pub mod round;
pub mod signature;
pub mod stored;
pub mod test_results;
pub mod token;
