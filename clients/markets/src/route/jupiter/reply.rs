//! The parts of a `/build` reply that matter here. Its fee instructions and blockhash are ignored.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use fuin_sdk::{AccountMeta, Instruction, Pubkey};
use serde::Deserialize;
use serde::de::IgnoredAny;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Build {
    pub setup_instructions: Option<Vec<Step>>,
    pub swap_instruction: Step,
    pub cleanup_instruction: Option<Step>,
    pub other_instructions: Option<Vec<Step>>,
    pub tip_instruction: Option<Step>,
    pub addresses_by_lookup_table_address: Option<BTreeMap<Address, IgnoredAny>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    program_id: Address,
    accounts: Vec<Meta>,
    data: Data,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Meta {
    pubkey: Address,
    is_signer: bool,
    is_writable: bool,
}

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(transparent)]
pub struct Address(#[serde(deserialize_with = "crate::service::address")] pub Pubkey);

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Data(Vec<u8>);

impl From<Step> for Instruction {
    fn from(step: Step) -> Self {
        let meta = |Meta { pubkey, is_signer, is_writable }| AccountMeta {
            pubkey: pubkey.0,
            is_signer,
            is_writable,
        };
        let accounts = step.accounts.into_iter().map(meta).collect();
        Self { program_id: step.program_id.0, accounts, data: step.data.0 }
    }
}

impl TryFrom<String> for Data {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        BASE64_STANDARD.decode(text).map(Self)
    }
}
