//! Case files as people save them, right and wrong.
