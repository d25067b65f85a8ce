//! One question, under either release's protocol.

use std::collections::BTreeSet;

use serde_json::json;
use workbench_core::episode::{
    Ending, Environment, Grade, Observation, Outage, Record, Reply, Texts, Turn,
};
use workbench_core::shortened;

use super::calls::{Fault, OPERATIONS, Outcome, Variables};
use super::{Question, files};
use crate::task_sets;

/// One episode: the agent's conversation, and the variables that it has built.
pub struct Search {
    pub(super) variables: Variables,
    texts: Texts,
    turn: Turn,
}

impl Search {
    pub fn new(question: Question, texts: Texts) -> Self {
        let names: Vec<_> = question.entry.entities.keys().map(String::as_str).collect();
        let request = texts.fill(
            "question",
            &[("question", &question.entry.question), ("entities", &names.join(", "))],
        );
        let turn = if question.is_fc {
            let tools = OPERATIONS
                .iter()
                .map(|(name, parameters)| task_sets::tool(&texts, name, parameters).into());
            Turn {
                reads_text: true,
                ..Turn::with_tools(texts.get("fc.system"), &request, tools.collect())
            }
        } else {
            let rules =
                ["v0.2.rules", "v0.2.acknowledgement"].map(|name| texts.get(name).to_owned());
            Turn::of_texts([rules.to_vec(), texts.messages("v0.2.example"), vec![request]].concat())
        };
        Search { variables: Variables::new(question), texts, turn }
    }

    /// Words a call's outcome for the agent.
    fn observation(&self, outcome: Result<Outcome, Fault>) -> Result<Observation, Outage> {
        let text = match outcome {
            Ok(Outcome::Listed(names)) => self.texts.fill("list", &[("names", &names.join(", "))]),
            Ok(Outcome::Made(number, kind)) => {
                self.texts.fill("variable", &[("number", &number.to_string()), ("type", &kind)])
            }
            Err(Fault::Graph(outage)) => return Err(outage),
            Err(Fault::Agent(check)) => {
                // Upstream's quirk: v0.2 does not say why a call failed.
                let is_told = self.variables.question.is_fc
                    || ["no_call", "bad_final", "type_mismatch"].contains(&check);
                let text = if is_told {
                    self.texts.get(&format!("error.{check}"))
                } else {
                    &self.texts.fill("v0.2.error", &[("check", check)])
                };
                return Ok(Observation { text: text.to_owned(), is_error: true });
            }
        };
        Ok(Observation::data(text))
    }

    /// Completes a grade by comparing the submitted members with the labels.
    fn graded(&self, grade: Grade, predicted: Vec<String>) -> Record {
        let Question { entry, is_fc, .. } = &self.variables.question;
        let expected = files::labels(&entry.answer).unwrap_or_default();
        let given = BTreeSet::from_iter(&predicted);
        let right = BTreeSet::from_iter(&expected);
        let num_shared = given.intersection(&right).count();
        let f1 = 2.0 * num_shared as f64 / (given.len() + right.len()).max(1) as f64;
        let is_exact = grade.status == "completed" && given == right;
        let measure =
            if *is_fc { "Only an exact match is rewarded" } else { "The reward is their F1" };
        let cause = format!(
            "{num_shared} of the {} members that were submitted are among the {} right ones. {measure}.",
            given.len(),
            right.len()
        );
        Record::Graded(Grade {
            reward: if *is_fc { is_exact.into() } else { f1 },
            result: json!({"predict": predicted, "actions": self.variables.actions, "f1": f1, "em": u8::from(is_exact)}),
            answer: grade.cause.is_none().then(|| shortened(&predicted.join(", "), 2000)),
            cause: grade.cause.clone().or(Some(cause)),
            expected,
            ..grade
        })
    }
}

impl Environment for Search {
    fn turn(&self) -> &Turn {
        &self.turn
    }

    async fn step(&mut self, reply: Reply) -> Result<Option<Record>, Outage> {
        let is_fc = self.variables.question.is_fc;
        let text = reply.text.split("Observation:").next().unwrap_or_default().replace("\\_", "_");
        let heard =
            if is_fc { reply.clone() } else { Reply::saying(text.as_str()).ended(reply.finish) };
        self.turn.hear(&heard);
        let text = if reply.whole_text().is_empty() { String::new() } else { text };
        if is_fc && !reply.calls.is_empty() {
            for call in &reply.calls {
                let outcome = self.variables.call_tool(call).await;
                self.turn.answer(call, self.observation(outcome)?);
            }
            return Ok(None);
        }
        let outcome = match regex!("Fin(?:al|d) Answer: #([0-9]+)").captures(&text) {
            Some(found) => {
                match self.variables.members(found[1].parse().unwrap_or(usize::MAX)).await {
                    Ok(members) => {
                        return Ok(Some(self.graded(Grade::new("completed", 0.0), members)));
                    }
                    Err(Fault::Agent(check)) if is_fc || check == "query_failed" => {
                        let status = if is_fc { "agent validation failed" } else { "task error" };
                        return Ok(Some(self.graded(
                            Grade::failed(status, self.texts.get(&format!("error.{check}"))),
                            Vec::new(),
                        )));
                    }
                    Err(fault) => Err(fault),
                }
            }
            None if is_fc => Err(Fault::Agent("no_call")),
            None => self.variables.call_in_text(&text).await,
        };
        self.turn.say(self.observation(outcome)?.text);
        Ok(None)
    }

    async fn finish(&mut self, ending: Ending) -> Record {
        self.graded(Grade::cut_short(&ending), Vec::new())
    }
}
