//! The life of an intent. Where an instruction needs ancestors, they are its remaining accounts,
//! parent first.

mod close_intent;
mod control_intent;
mod derive_child_intent;
mod new_intent;
mod rotate_intent;
mod sign_root_intent;
mod sweep_intent;
mod update_intent;

pub use close_intent::*;
pub use control_intent::*;
pub use derive_child_intent::*;
pub use rotate_intent::*;
pub use sign_root_intent::*;
pub use sweep_intent::*;
pub use update_intent::*;
