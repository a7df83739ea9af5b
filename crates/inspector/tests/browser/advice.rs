//! What a failed inspection says to do next.
