//! Internal to Muster: agents' logs read into one session model
