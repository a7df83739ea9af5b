//! A page as a model reads it: roles, names and states.
