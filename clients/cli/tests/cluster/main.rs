//! Fuin off the sandbox, and the commands that set it up. The tests that need a validator are
//! ignored, and `cargo xtask interop cluster` runs them.

mod authority;
mod deploy;
mod doctor;
mod exactly_once;
mod guardian;
mod init;
mod install;
mod providers;
mod proxy;
mod relay;
mod relay_fuzz;
mod scene;
mod tour;
mod two_machines;
mod use_cluster;
mod watch;
