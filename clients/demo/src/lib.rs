//! Things to try on the sandbox: a shop that sells over x402 and MPP, and a swarm of agents.

pub mod shop;
pub mod swarm;
