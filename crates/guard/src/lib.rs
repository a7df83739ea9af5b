//! Internal to Muster: the progress budget
