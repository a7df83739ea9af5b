//! What the browser tests of the inspector and of the pilot have in common.

pub mod hang;
pub mod shared;
