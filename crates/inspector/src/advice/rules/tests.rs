//! The rules, on measurements that are made up.
