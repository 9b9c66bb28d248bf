//! Delegates and intents. A delegate is a root intent that may not derive.

mod control;
mod derive;
mod describe;
mod info;
mod proposal;
mod root;
mod terms;
mod tree_text;
mod view;

pub use control::{ControlArgs, close, pause, resume, revoke, sweep};
pub use derive::{DeriveArgs, Derived, derive};
pub use info::{Conditions, IntentInfo};
pub use proposal::{Proposal, ProposeArgs, propose};
pub use root::{Granted, Preview, SignArgs, UpdateArgs, preview, preview_update, sign, update};
pub use terms::{Predicate, Terms};
pub use view::{
    Detail, GetArgs, IntentList, IntentTree, ListArgs, OwnArgs, TreeArgs, delegates, get, mine,
    own, tree,
};
pub use view::{shown_tree, trees_of};
