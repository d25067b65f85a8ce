//! Upstream's trace files, of which only the sizes are kept: its cost estimate needs no more.

use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize};
use workbench_core::error::InputError;
use workbench_core::text_file::open_text;

#[derive(Debug, Serialize)]
pub struct TraceSizes {
    num_tasks: usize,
    num_steps: usize,
    input_characters: usize,
    output_characters: usize,
}

#[derive(Deserialize)]
struct Trace {
    steps: Vec<Step>,
}

#[derive(Deserialize)]
struct Step {
    #[serde(deserialize_with = "count_characters")]
    llm_input: usize,
    #[serde(deserialize_with = "count_characters")]
    llm_output: usize,
    /// Where a trace of ours has stopped repeating itself, how much each of the two leaves out.
    #[serde(default)]
    omitted_characters: [u32; 2],
}

pub fn measure(path: &Path) -> Result<TraceSizes, InputError> {
    let text = std::io::BufReader::new(open_text(path)?);
    let traces: Vec<Trace> =
        serde_json::from_reader(text).map_err(|cause| InputError::new(path, cause))?;
    let steps = || traces.iter().flat_map(|trace| &trace.steps);
    Ok(TraceSizes {
        num_tasks: traces.len(),
        num_steps: steps().count(),
        input_characters: steps()
            .map(|step| step.llm_input + step.omitted_characters[0] as usize)
            .sum(),
        output_characters: steps()
            .map(|step| step.llm_output + step.omitted_characters[1] as usize)
            .sum(),
    })
}

/// Counts a string's characters. It is read as bytes, since Python writes lone surrogates, which no Rust string can hold.
fn count_characters<'de, D: Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
    struct Counter;
    impl serde::de::Visitor<'_> for Counter {
        type Value = usize;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<usize, E> {
            Ok(bytes.iter().filter(|byte| **byte & 0xc0 != 0x80).count())
        }
    }
    deserializer.deserialize_bytes(Counter)
}
