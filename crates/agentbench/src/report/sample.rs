//! What AgentBench adds to the explanation of one sample.

use serde::Deserialize;
use serde_json::Value;
use workbench_core::json;
use workbench_core::report::Explanation;

use super::wording;
use crate::environments::database::explain_write;
use crate::task_sets::V0_2;

const NO_TASK_FILE: &str = "Its outputs do not say. Import the AgentBench checkout that it ran on.";
const WON_AFTER_BAD_REPLY: &str = "It won the game. The status is left over from an earlier reply that the game could not use, and does not affect the score.";

/// What is known of a sample beyond what is recorded of any episode.
#[derive(Deserialize)]
pub struct SampleDetails {
    pub episode_id: i64,
    environment: Option<String>,
    release: String,
    is_flagged: Option<bool>,
    known_flaw: Option<String>,
    is_own: bool,
    /// Why an imported sample has no reward.
    withheld: Option<String>,
    question: Option<String>,
    answer: Option<String>,
    /// As JSON, a shell task's `evaluation` or a graph question's `answer`, from its task file.
    answer_key: Option<String>,
    /// As JSON, the result of a browsing sample.
    browsing_result: Option<String>,
    /// The statement that makes the wanted change to a table.
    reference_statement: Option<String>,
    /// The task's definition, if it is an imported change to a table that went wrong.
    failed_write: Option<String>,
}

impl SampleDetails {
    pub fn add_to(self, episode: &mut Explanation) {
        episode.is_flagged = self.is_flagged;
        episode.known_flaw.clone_from(&self.known_flaw);
        episode.request.clone_from(&self.question);
        episode.final_answer.clone_from(&self.answer);
        // An imported change to a table records only hashes, so the cells that differ are worked out.
        let cells = self.failed_write.as_deref().and_then(|task| {
            explain_write(task, &episode.messages, episode.final_answer.as_deref())
        });
        episode.cause = cells.or(self.withheld.clone()).or(episode.cause.take());
        self.put_in_words(episode);

        if self.environment.as_deref() == Some("dcg") {
            wording::mark_acknowledgements(&mut episode.messages);
        } else if self.release == V0_2
            && let Some(question) = &self.question
        {
            wording::mark_opening(&mut episode.messages, question);
        }
    }

    fn put_in_words(&self, episode: &mut Explanation) {
        let labels = episode.reference.as_deref().unwrap_or_default();
        let answer_key = parsed(self.answer_key.as_deref());
        let environment = self.environment.as_deref().unwrap_or_default();
        let words = &mut episode.wording;
        match environment {
            "os" if labels.is_empty() => words.expected = wording::shell_check(&answer_key),
            "db" => {
                let statement = self.reference_statement.as_deref();
                words.expected = statement.map(|it| format!("The table as this leaves it:\n{it}"));
            }
            "kg" => {
                let is_starter = episode.suite.starts_with("starter");
                let names = wording::entity_names(is_starter, &answer_key);
                if !labels.is_empty() {
                    words.expected = Some(wording::members(labels, &names));
                }
                words.answer = self.answer.as_deref().map(|it| wording::members(&ids(it), &names));
            }
            "hh" if episode.reward == Some(1.0) && episode.status != "completed" => {
                episode.cause = Some(WON_AFTER_BAD_REPLY.to_owned());
            }
            "ws" => words.line_break = Some(" [SEP] "),
            "wb" => {
                let result = parsed(self.browsing_result.as_deref());
                let as_shown = |text: &str| wording::action_on_element(text, &result["outputs"]);
                if !labels.is_empty() {
                    let lines: Vec<String> = labels.iter().map(|it| as_shown(it)).collect();
                    words.expected = Some(lines.join("\n"));
                }
                if let Some(id) = result["final_prediction"][0].as_str()
                    && let Some(action) = result["final_prediction"][1].as_str()
                    && !id.is_empty()
                {
                    words.answer = Some(as_shown(&format!("{} on element {id}", action.trim())));
                }
            }
            _ => {}
        }
        let needs_task_file = !self.is_own && ["os", "db", "kg"].contains(&environment);
        if needs_task_file && labels.is_empty() && words.expected.is_none() {
            words.expected = Some(NO_TASK_FILE.to_owned());
        }
    }
}

fn parsed(text: Option<&str>) -> Value {
    text.and_then(|it| json::parse(it).ok()).unwrap_or_default()
}

/// The members in a graph's answer, which upstream records as a JSON list, and our journals with commas between.
fn ids(answer: &str) -> Vec<String> {
    serde_json::from_str(answer)
        .unwrap_or_else(|_| answer.split_terminator(", ").map(str::to_owned).collect())
}
