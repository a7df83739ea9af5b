//! A self-contained regression fixture, cut from a session.
