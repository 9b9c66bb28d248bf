//! Takes an instruction that works, and spoils it one account at a time.

use fuin_sdk::chain::Chain;
use fuin_sdk::{Instruction, Plan, Pubkey};

use super::{Outcome, World};

impl World {
    /// Has `scene` prepare a transaction, here and in a neighbouring world, and spoils the
    /// instruction at `index` in it.
    ///
    /// Each signer is stripped in turn, which must fail for want of that signature. Then each
    /// account is replaced by the neighbour's, who signs for it if asked, or where the two share an
    /// account, by a copy at another address. `expected` has the [`Outcome::name`] of each such
    /// swap, with spaces between. Last, the unspoiled transaction must land.
    #[track_caller]
    pub fn assert_guarded(
        &self,
        index: usize,
        expected: &str,
        scene: impl Fn(&World) -> Vec<Instruction>,
    ) {
        self.deploy_hostile_exchange();
        let (ours, theirs) = (scene(self), scene(&self.neighbour()));
        let accounts = &ours[index].accounts;

        for signer in accounts.iter().filter(|meta| meta.is_signer) {
            // A key signs for the whole transaction, so it has to go from every instruction.
            let mut stripped = ours.clone();
            for meta in stripped.iter_mut().flat_map(|instruction| &mut instruction.accounts) {
                meta.is_signer &= meta.pubkey != signer.pubkey;
            }
            let name = self.run(stripped).name();
            assert!(["AccountNotSigner", "MissingSignature"].contains(&&*name), "stripped: {name}");
        }

        let swap = |position: usize| {
            let (own, foreign) =
                (accounts[position].pubkey, theirs[index].accounts[position].pubkey);
            let mut swapped = ours.clone();
            swapped[index].accounts[position].pubkey =
                if foreign == own { self.look_alike(own) } else { foreign };
            // One that would pass is not sent, since it would change the scene for the rest.
            let draft = Plan::unique(self.fee_payer, swapped.clone()).draft().unwrap();
            match self.sandbox.simulate(&draft, &[]).unwrap().error {
                Some(_) => Outcome::name(&self.run(swapped)),
                None => "ok".into(),
            }
        };
        let found: Vec<String> = (0..accounts.len()).map(swap).collect();
        assert_eq!(found.join(" "), expected.split_whitespace().collect::<Vec<_>>().join(" "));
        self.run(ours).assert_ok();
    }

    /// The same bytes and owner at another address. For a program, the hostile one.
    fn look_alike(&self, address: Pubkey) -> Pubkey {
        let copy = Pubkey::new_unique();
        match self.account(address) {
            Some(account) if account.executable => return hostile_exchange::ID,
            Some(account) => self.sandbox.set_account(&copy, &account).unwrap(),
            None => {}
        }
        copy
    }
}
