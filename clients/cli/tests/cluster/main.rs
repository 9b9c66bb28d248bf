//! Fuin off the sandbox, and the commands that set it up.

mod install;
mod use_cluster;
