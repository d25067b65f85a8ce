//! The flags that set a built-in benchmark's parameters.

use std::collections::BTreeMap;

use clap::Args;
use workbench_core::episode::FAULTS;

// A doc comment here would become the description of each command that has these flags.
#[derive(Args)]
#[command(next_help_heading = "Environments")]
pub struct ParameterArgs {
    /// Ask this SPARQL server in the Knowledge Graph, in place of the imported graph
    #[arg(long, value_name = "URL")]
    sparql: Option<String>,
    /// Place the Card Game's fish at random. Such scores are labelled, since upstream's always stand in one order
    #[arg(long)]
    shuffle_fish: bool,
    /// Make this share of the tool calls fail, such as 0.2: half before they take effect, and half with a time-out after. Such runs are ranked apart
    #[arg(long, value_name = "RATE", value_parser = share)]
    pub faults: Option<f64>,
}

impl ParameterArgs {
    /// The parameters that were given, by the names of their flags. A switch has an empty value.
    pub fn parameters(&self) -> BTreeMap<String, String> {
        let mut parameters = BTreeMap::new();
        if let Some(url) = &self.sparql {
            parameters.insert("sparql".to_owned(), url.clone());
        }
        if self.shuffle_fish {
            parameters.insert("shuffle-fish".to_owned(), String::new());
        }
        if let Some(rate) = self.faults {
            parameters.insert(FAULTS.to_owned(), rate.to_string());
        }
        parameters
    }

    /// The parameters that were given, as they are typed on a command line.
    pub fn arguments(&self) -> Vec<String> {
        let argument = |(name, value): (String, String)| {
            if value.is_empty() { format!("--{name}") } else { format!("--{name}={value}") }
        };
        self.parameters().into_iter().map(argument).collect()
    }
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|it| (0.0..=1.0).contains(it)).ok_or("it must be from 0 to 1")
}
