//! What to do after an inspection that did not pass.
