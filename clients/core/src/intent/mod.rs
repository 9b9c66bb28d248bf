//! Delegates and intents. A delegate is a root intent that may not derive.

mod agent_key;
mod binding;
mod control;
mod derive;
mod info;
mod limits;
mod loss;
mod positions;
mod preview;
mod proposal;
mod recipients;
mod root;
mod rotate;
mod rules;
mod terms;
mod tree_text;
mod update;
mod usable;
mod view;
mod worst_case;

pub use binding::Binding;
pub use control::{ControlArgs, close, pause, resume, revoke, sweep};
pub use derive::{DeriveArgs, Derived, derive};
pub use info::{CapInfo, Conditions, IntentInfo};
pub use loss::Loss;
pub use positions::{PositionInfo, Trading};
pub use preview::{Granted, Preview};
pub use proposal::{ProposeArgs, Proposed, propose};
pub use root::{SignArgs, check_spelling, preview, sign};
pub(crate) use rotate::still_live;
pub use rotate::{RotateArgs, Rotated, Rotation, pass_sub_agents, preview_rotation, rotate};
pub use terms::{Predicate, Terms};
pub use update::{UpdateArgs, preview_update, update};
pub use usable::can_spend;
pub use view::{
    Detail, GetArgs, IntentList, IntentTree, ListArgs, OwnArgs, TreeArgs, delegates, get, mine,
    own, tree,
};
pub use view::{shown_tree, trees_of};
