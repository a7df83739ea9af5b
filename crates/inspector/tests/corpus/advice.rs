//! Following `next` from each recorded failure.
