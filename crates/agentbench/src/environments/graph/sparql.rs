//! Evaluates a tree on a SPARQL server. Whatever goes wrong there is an outage, and never a wrong answer.

use std::time::Duration;

use reqwest::Url;
use serde_json::Value;
use tokio::sync::OnceCell;
use workbench_core::episode::Outage;
use workbench_core::error::{Error, Result};
use workbench_core::{excerpt, http, limits};

use super::tree::{NAMESPACE, Query, Step, Trees, Wanted};

/// The row at which upstream's server cuts every reply, so an answer of this length is as whole as upstream's.
const UPSTREAMS_ROW_CAP: usize = 50_000;
/// The most patterns that a query may have. Each intersection of a variable with itself doubles their number.
const MAX_PATTERNS: usize = 1000;

pub struct Server {
    url: Url,
    client: reqwest::Client,
    is_checked: OnceCell<()>,
}

/// The triple patterns of a tree.
struct Patterns<'a> {
    trees: &'a Trees,
    text: String,
    num_variables: usize,
}

impl Server {
    pub fn new(url: &str) -> Result<Self> {
        let url = Url::parse(url).ok().filter(|it| it.scheme().starts_with("http"));
        let url = url.ok_or_else(|| {
            Error::Setting(
                "`--sparql` takes a URL, such as http://localhost:3001/sparql".to_owned(),
            )
        })?;
        Ok(Server {
            client: http::client(&url, Duration::from_secs(300))?,
            url,
            is_checked: OnceCell::new(),
        })
    }

    /// Its address, without any password.
    pub fn name(&self) -> String {
        format!("{}{}", self.url.origin().ascii_serialization(), self.url.path())
    }

    /// Stops the run, before anything is paid for, unless the server answers and has Freebase.
    pub async fn check(&self) -> Result<(), Outage> {
        let query =
            format!("SELECT ?x WHERE {{ ?x <{NAMESPACE}people.person.profession> ?y }} LIMIT 1");
        let check = async || match self.select(&query).await {
            Ok(rows) if rows.is_empty() => Err(Outage::Fatal(format!(
                "the SPARQL server `{}` holds no Freebase data",
                self.name()
            ))),
            Ok(_) => Ok(()),
            Err(outage) => Err(Outage::Fatal(outage.to_string())),
        };
        self.is_checked.get_or_try_init(check).await.copied()
    }

    pub async fn answer(&self, query: &Query) -> Result<Vec<String>, Outage> {
        if query.trees.count(query.root, |_| true) > MAX_PATTERNS {
            return Err(Outage::Passing(format!(
                "its query would have over {MAX_PATTERNS} patterns, which is the limit"
            )));
        }
        let members = match query.trees.step(query.root) {
            Step::Entity(id) => format!("VALUES ?x {{ <{NAMESPACE}{id}> }}"),
            _ => self.members(query).await?,
        };
        let text = match query.wanted {
            Wanted::Members => format!("SELECT DISTINCT ?x WHERE {{ {members} }}"),
            Wanted::Count => format!(
                "SELECT (COUNT(*) AS ?n) WHERE {{ SELECT DISTINCT ?x WHERE {{ {members} }} }}"
            ),
            Wanted::Predicates => format!(
                "SELECT DISTINCT ?p WHERE {{ {{ SELECT DISTINCT ?x WHERE {{ {members} }} }} ?x ?p ?o }}"
            ),
        };
        Ok(self
            .select(&text)
            .await?
            .iter()
            .filter_map(|it| Some(it["value"].as_str()?.replace(NAMESPACE, "")))
            .collect())
    }

    /// Writes the part of a query that binds `?x` to each member of the tree.
    async fn members(&self, query: &Query) -> Result<String, Outage> {
        let mut patterns = Patterns { trees: &query.trees, text: String::new(), num_variables: 0 };
        patterns.add(query.root, "?x");
        let patterns = patterns.text;
        let leaves = query.leaves.iter().map(|id| format!("FILTER (?x != <{NAMESPACE}{id}>) "));
        let allowed = leaves.collect::<String>()
            + "FILTER (!isLiteral(?x) || lang(?x) = '' || langMatches(lang(?x), 'en'))";
        for at in query.trees.steps(query.root) {
            if let Step::Best { attribute, range, .. } = query.trees.step(at) {
                let order = if query.is_largest { "DESC" } else { "ASC" };
                // A server that was given the raw dump has its numbers as text, where "9" is above "10".
                let sample = self
                    .select(&format!(
                        "SELECT ?v WHERE {{ ?s <{NAMESPACE}{attribute}> ?v }} LIMIT 1"
                    ))
                    .await?;
                let is_text = sample.first().is_some_and(|it| it["datatype"].is_null());
                let key = match range.as_str() {
                    "type.int" if is_text => "<http://www.w3.org/2001/XMLSchema#integer>(?value)",
                    "type.float" if is_text => "<http://www.w3.org/2001/XMLSchema#float>(?value)",
                    _ => "?value",
                };
                return Ok(match key {
                    "?value" => format!(
                        "{{ SELECT ?value WHERE {{ {patterns} {allowed} }} ORDER BY {order}(?value) LIMIT 1 }} {patterns}"
                    ),
                    _ => format!(
                        "{{ SELECT ({key} AS ?best) WHERE {{ {patterns} {allowed} }} ORDER BY {order}({key}) LIMIT 1 }} {patterns} FILTER ({key} = ?best)"
                    ),
                });
            }
        }
        Ok(format!("{patterns} {allowed}"))
    }

    /// Sends a query that selects one column, and gives the value of each row.
    async fn select(&self, query: &str) -> Result<Vec<Value>, Outage> {
        let failed =
            |cause: String| Outage::Passing(format!("the SPARQL server `{}` {cause}", self.name()));
        let unreachable = |cause| failed(format!("cannot be reached: {}", http::described(cause)));
        let request = self
            .client
            .post(self.url.clone())
            .header("accept", "application/sparql-results+json")
            .form(&[("query", query)]);
        let response = request.send().await.map_err(unreachable)?;
        let status = response.status();
        let headers = response.headers().clone();
        let body =
            http::body(response, limits::DOCUMENT_BYTES as usize).await.map_err(unreachable)?;
        let body = body.ok_or_else(|| {
            failed(format!("sent over {} MiB, which is the limit", limits::DOCUMENT_BYTES >> 20))
        })?;
        let reply = serde_json::from_slice::<Value>(&body).unwrap_or_default();
        let rows = match reply["results"]["bindings"].as_array() {
            Some(rows) if status.is_success() => rows,
            _ => {
                return Err(failed(format!(
                    "answered {status} with no results: {}",
                    excerpt(&String::from_utf8_lossy(&body))
                )));
            }
        };
        if headers.contains_key("x-sql-state")
            || (headers.contains_key("x-sparql-maxrows") && rows.len() < UPSTREAMS_ROW_CAP)
        {
            return Err(failed(format!(
                "cut its reply short at {} rows; raise its `ResultSetMaxRows` to {UPSTREAMS_ROW_CAP}, and its time-out",
                rows.len()
            )));
        }
        Ok(rows.iter().filter_map(|row| row.as_object()?.values().next().cloned()).collect())
    }
}

impl Patterns<'_> {
    /// Adds the patterns that bind `node` to a tree's members. A tree holds only checked ids and listed predicates,
    /// so no text of the agent's gets into the query.
    fn add(&mut self, tree: usize, node: &str) {
        match self.trees.step(tree) {
            Step::Entity(_) => {}
            Step::Hop { from, relation } => {
                self.num_variables += 1;
                let subject = match self.trees.step(*from) {
                    Step::Entity(id) => format!("<{NAMESPACE}{id}>"),
                    _ => format!("?x{}", self.num_variables),
                };
                self.add(*from, &subject);
                self.text += &format!("{subject} <{NAMESPACE}{relation}> {node} . ");
            }
            Step::Intersection(first, second) => {
                self.add(*first, node);
                self.add(*second, node);
            }
            Step::Best { of, attribute, .. } => {
                self.add(*of, node);
                self.text += &format!("{node} <{NAMESPACE}{attribute}> ?value . ");
            }
            Step::Count(input) => self.add(*input, node),
        }
    }
}
