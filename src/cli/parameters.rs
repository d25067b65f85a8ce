//! The flags that give `query` the values of its placeholders.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::{Map, Value};
use workbench_core::text_file::read_json;

use super::usage;

#[derive(Args)]
pub struct Parameters {
    /// The text that $NAME stands for in the SQL, which must then be one statement. The first ? is named 1
    #[arg(long = "param", value_name = "NAME=TEXT", value_parser = named_text)]
    texts: Vec<(String, String)>,
    /// The same from a JSON object, whose values can also be numbers, truth values, null and lists
    #[arg(long = "params", value_name = "FILE")]
    values_file: Option<PathBuf>,
}

impl Parameters {
    pub fn values(&self) -> Result<Map<String, Value>> {
        let mut values: Map<String, Value> = match &self.values_file {
            Some(file) => read_json(file)?,
            None => Map::new(),
        };
        for (name, text) in &self.texts {
            if values.insert(name.clone(), Value::from(text.as_str())).is_some() {
                return Err(usage(&format!("the parameter `{name}` is given twice")));
            }
        }
        Ok(values)
    }
}

fn named_text(given: &str) -> Result<(String, String), &'static str> {
    match given.split_once('=') {
        Some((name, text)) if !name.is_empty() => Ok((name.to_owned(), text.to_owned())),
        _ => Err("write it as NAME=TEXT"),
    }
}
