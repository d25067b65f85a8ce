//! Tells whether samples are the ones that AgentBench runs. Upstream does not say which those are, so they are
//! recognised by fingerprints from two real runs.

use sha2::{Digest, Sha256};

use super::Sample;

/// For each split, a bit for each sample that the run asked its model about, and the digest of their fingerprints.
pub const RECORDED: [(&str, u128, &str); 2] = [
    ("std", 0x8_03ef_5ea4_7fe4_56ff_e7ca_dfdf, "67daa287b0e99053"),
    ("dev", 0xf_9def_56ed_e9c7_b3b7_fd23_d48f, "6ec97fc7d935dfc3"),
];

pub fn is_agentbench_set(split: &str, samples: &[Sample]) -> bool {
    RECORDED.iter().any(|&(name, asked, digest)| {
        name == split && short_hash(&fingerprints(split, asked, samples)) == digest
    })
}

/// A line for each sample: its index, its task's hash, its number of earlier steps, and for `dev` its ids' hash.
pub fn fingerprints(split: &str, asked: u128, samples: &[Sample]) -> String {
    let line = |(index, sample): (u32, &Sample)| {
        let mut ids: Vec<_> = sample.ids().map(String::as_str).collect();
        ids.sort_unstable();
        let ids = if split == "dev" { short_hash(&ids.join("\n")) } else { String::new() };
        format!("{index},{},{},{ids}\n", short_hash(&sample.task), sample.previous.len())
    };
    (0..u128::BITS).zip(samples).filter(|(index, _)| asked >> index & 1 == 1).map(line).collect()
}

pub fn short_hash(text: &str) -> String {
    format!("{:.16x}", Sha256::digest(text))
}
