//! Internal to Muster: checks of a site in real Chromium
