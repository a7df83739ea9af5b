//! The readers against recorded files in the folder that `MUSTER_TEST_DATA` names.

mod reports;
mod sessions;
