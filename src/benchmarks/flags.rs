//! The flags that set a built-in benchmark's parameters.

use std::collections::BTreeMap;

use clap::Args;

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
