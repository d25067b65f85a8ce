//! Makes some of an agent's calls fail, as a real service's do.

use std::collections::HashMap;

use sha2::{Digest, Sha256};
use workbench_core::episode::transcript::TranscriptLine;
use workbench_core::error::{Error, Result};
use workbench_core::{counted, excerpt};

/// When a call fails. Each is as likely as the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// The call is not executed, and so is not recorded among the actions.
    Before,
    /// The call is executed and recorded, but its result is lost.
    After,
}

/// One episode's luck.
pub(crate) struct Faults {
    rate: f64,
    seed: u64,
    num_calls_by_tool: HashMap<String, u64>,
}

impl Fault {
    /// What the agent is told.
    pub fn message(self) -> &'static str {
        match self {
            Fault::Before => "the service is unavailable, and the call was not carried out",
            Fault::After => "the call timed out, and it is not known whether it took effect",
        }
    }
}

impl Faults {
    pub fn new(rate: f64, episode_seed: u64) -> Self {
        Faults { rate, seed: episode_seed, num_calls_by_tool: HashMap::new() }
    }

    /// The fault of the next call of this tool, if it has one. Each tool's calls are counted apart, so that two agents
    /// meet the same fault in their first write, however much each read before it.
    pub fn next(&mut self, tool: &str) -> Option<Fault> {
        let num_calls = self.num_calls_by_tool.entry(tool.to_owned()).or_default();
        *num_calls += 1;
        let digest = Sha256::digest(format!("{} {tool} {num_calls}", self.seed));
        let bits = u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]]);
        let draw = f64::from(bits) / 2_f64.powi(32);
        if draw < self.rate / 2.0 {
            Some(Fault::Before)
        } else if draw < self.rate {
            Some(Fault::After)
        } else {
            None
        }
    }
}

/// The share of calls that fail, from the text of the run's parameter.
pub(crate) fn rate_of(text: &str) -> Result<f64> {
    match text.parse() {
        Ok(rate) if (0.0..=1.0).contains(&rate) => Ok(rate),
        _ => Err(Error::Setting(format!(
            "the rate of faults is a share from 0 to 1, such as 0.2, and not `{}`",
            excerpt(text)
        ))),
    }
}

/// What befell an episode's calls, which a replay of its actions does not show.
pub(crate) fn account(transcript: &[TranscriptLine]) -> Option<String> {
    let count = |fault: Fault| {
        let results = transcript.iter().filter(|it| it.role == "tool" || it.role == "user");
        results.filter(|it| it.content.contains(fault.message())).count() as u64
    };
    let mut sentences = Vec::new();
    if let number @ 1.. = count(Fault::Before) {
        sentences.push(format!("{} failed before taking effect.", counted(number, "call")));
    }
    if let number @ 1.. = count(Fault::After) {
        let calls = counted(number, "call");
        sentences.push(format!("{calls} took effect, but the agent saw only a time-out."));
    }
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_is_the_share_of_calls_that_fail_half_before_and_half_after() {
        let mut faults = Faults::new(0.2, 7);
        let drawn: Vec<_> = (0..10_000).map(|_| faults.next("email.send_email")).collect();
        for fault in [Fault::Before, Fault::After] {
            let count = drawn.iter().filter(|it| **it == Some(fault)).count();
            assert!((900..1100).contains(&count), "{count}");
        }
        let mut again = Faults::new(0.2, 7);
        again.next("email.search_emails");
        assert!(drawn.iter().all(|it| *it == again.next("email.send_email")));
    }
}
