//! Turns Inspect's counts of tokens into ours, in which the input includes what was cached.

use serde::Deserialize;
use workbench_core::episode::journal::Usage;

/// What a sample asked of one model.
#[derive(Deserialize)]
pub(super) struct LoggedUsage {
    #[serde(default)]
    input_tokens: u32,
    #[serde(default)]
    output_tokens: u32,
    #[serde(default)]
    total_tokens: u64,
    input_tokens_cache_read: Option<u32>,
    input_tokens_cache_write: Option<u32>,
    reasoning_tokens: Option<u32>,
    total_cost: Option<f64>,
}

impl LoggedUsage {
    pub(super) fn to_usage(&self) -> Usage {
        let count = |tokens: Option<u32>| u64::from(tokens.unwrap_or(0));
        let input = u64::from(self.input_tokens);
        let output = u64::from(self.output_tokens);
        let cached = count(self.input_tokens_cache_read) + count(self.input_tokens_cache_write);
        let reasoning = count(self.reasoning_tokens);

        // Inspect counts cached tokens apart from the input. Its earlier releases passed on each provider's own counts, which
        // may have them within it, and reasoning apart from the output. The total tells which.
        let readings = [
            (input + cached, output),
            (input, output),
            (input + cached, output + reasoning),
            (input, output + reasoning),
        ];
        let fits = |it: &(u64, u64)| it.0 + it.1 == self.total_tokens && it.0 >= cached;
        let (input, output) = readings.into_iter().find(fits).unwrap_or(readings[0]);
        Usage {
            input_tokens: u32::try_from(input).ok(),
            output_tokens: u32::try_from(output).ok(),
            cache_read_tokens: self.input_tokens_cache_read,
            cache_write_tokens: self.input_tokens_cache_write,
            cost_usd: self.total_cost,
            ..Usage::default()
        }
    }
}
