//! Internal to Muster: cascades, findings and verdicts
