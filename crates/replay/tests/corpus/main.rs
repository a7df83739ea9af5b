//! Replays recorded logs, from the folder that `MUSTER_TEST_DATA` names.

#![cfg(test)]

mod sessions;
