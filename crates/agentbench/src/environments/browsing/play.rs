//! The questions of one sample. Candidates are asked about five at a time, and the one chosen goes round again.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Value, json};
use workbench_core::episode::{
    Ending, Environment, Grade, Message, Outage, Record, Reply, Texts, Turn,
};
use workbench_core::python::{strip, words};

use super::Sample;
use super::page::{self, Page};

/// One episode: the candidates that are still to be asked about, and the latest one chosen.
pub struct Browsing {
    sample: Arc<Sample>,
    texts: Texts,
    queue: Vec<String>,
    /// The ids of the open question's choices, by their letters from `B` on.
    choices: Vec<String>,
    /// The id of the element that was chosen last, and the action to take on it.
    prediction: Option<(String, String)>,
    /// For each question its ids, what was shown, and the reply.
    outputs: Vec<Value>,
    turn: Turn,
    /// Every question and reply. Each question is put in a conversation of its own.
    transcript: Vec<Message>,
    grade_at_start: Option<Grade>,
}

impl Browsing {
    pub fn new(sample: Arc<Sample>, queue: Vec<String>, texts: Texts) -> Self {
        let mut browsing = Browsing {
            sample,
            texts,
            queue,
            choices: Vec::new(),
            prediction: None,
            outputs: Vec::new(),
            turn: Turn::default(),
            transcript: Vec::new(),
            grade_at_start: None,
        };
        browsing.grade_at_start = browsing.ask();
        browsing
    }

    /// Puts the next question, or gives the grade if there is none.
    fn ask(&mut self) -> Option<Grade> {
        if self.sample.right_ids.is_empty() {
            return Some(self.unanswered(
                "unknown",
                "The right element is not among the ten that rank best, so no model is asked.",
            ));
        }
        // Upstream's quirk: a last candidate is never asked about alone.
        if self.queue.len() < 2 {
            return Some(self.graded("completed"));
        }
        let ids: Vec<_> = self.queue.drain(..self.queue.len().min(5)).collect();
        let Page { text, choices } = match page::render(&self.sample.html, &ids) {
            Ok(page) => page,
            Err(cause) => {
                return Some(
                    self.unanswered("task error", &format!("The page cannot be shown: {cause}.")),
                );
            }
        };
        let listed: Vec<_> = ('B'..)
            .zip(&choices)
            .map(|(letter, choice)| format!("{letter}. {}", choice.1))
            .collect();
        let previous = if self.sample.previous.is_empty() {
            self.texts.get("no_previous").to_owned()
        } else {
            self.sample.previous.join("\n")
        };
        let values = [
            ("page", text.as_str()),
            ("task", &self.sample.task),
            ("previous", previous.as_str()),
            ("choices", &listed.join("\n")),
        ];
        let question = self.texts.fill("question", &values);
        self.outputs.push(json!([ids, [text, question, choices], null]));
        self.choices = choices.into_iter().map(|it| it.0).collect();
        self.transcript.push(Message::User(question.clone()));
        self.turn = Turn::of_texts(self.texts.messages("examples").into_iter().chain([question]));
        None
    }

    fn graded(&self, status: &str) -> Grade {
        let (id, action) = match &self.prediction {
            Some(prediction) if !self.queue.is_empty() => prediction,
            _ => {
                let cause = "No element was left chosen after the last question.";
                return self.unanswered("agent invalid action", cause);
            }
        };
        let is_right = self.sample.right_ids.contains(id);
        let action_f1 = f1(action, &self.sample.action);
        let mut grade = Grade::new(status, f64::from(is_right && action_f1 == 1.0));
        grade.answer = Some(format!("{} on element {id}", action.trim_end()));
        if !is_right {
            grade = grade.because("The element is wrong.");
        } else if grade.reward < 1.0 {
            grade = grade.because("The element is right, but not the action.");
        }
        self.with_details(grade, [id, action], f64::from(is_right), action_f1)
    }

    fn unanswered(&self, status: &str, cause: &str) -> Grade {
        self.with_details(Grade::failed(status, cause), ["", ""], 0.0, 0.0)
    }

    /// Adds the expected answers to a grade, and the result in upstream's form.
    fn with_details(
        &self,
        mut grade: Grade,
        prediction: [&str; 2],
        element_acc: f64,
        action_f1: f64,
    ) -> Grade {
        grade.expected = self
            .sample
            .right_ids
            .iter()
            .map(|id| format!("{} on element {id}", self.sample.action.trim_end()))
            .collect();
        grade.with_result(json!({"final_prediction": prediction, "outputs": self.outputs, "element_acc": element_acc, "action_f1": action_f1}))
    }
}

impl Environment for Browsing {
    fn turn(&self) -> &Turn {
        &self.turn
    }

    async fn step(&mut self, reply: Reply) -> Result<Option<Record>, Outage> {
        let find = |pattern: &regex::Regex| {
            pattern
                .captures(strip(reply.whole_text()))
                .and_then(|it| it.get(1))
                .map_or("", |it| strip(it.as_str()))
        };
        // Upstream's quirk: any word's first letter counts, so `Answer: Click` is C.
        let letter = find(regex!("Answer: ([A-F])"));
        let action = format!(
            "{} {}",
            find(regex!("Action: (CLICK|SELECT|TYPE)")),
            find(regex!("Value: (.*)"))
        );
        if let Some((_, id)) = ('B'..).zip(&self.choices).find(|it| letter.starts_with(it.0)) {
            self.queue.push(id.clone());
            self.prediction = Some((id.clone(), action));
        }
        if let Some(output) = self.outputs.last_mut() {
            output[2] = json!(reply.text);
        }
        self.transcript.push(Message::Assistant(reply));
        Ok(self.ask().map(Record::from))
    }

    async fn finish(&mut self, ending: Ending) -> Record {
        if ending.is_context_limit() {
            return self.graded("agent context limit").into();
        }
        self.with_details(Grade::cut_short(&ending), ["", ""], 0.0, 0.0).into()
    }

    fn record_at_start(&self) -> Option<Record> {
        self.grade_at_start.clone().map(Record::from)
    }

    fn random_reply(&self, seed: u64) -> Option<Reply> {
        let mut random = fastrand::Rng::with_seed(seed);
        let letter = ('A'..).nth(random.usize(..=self.choices.len()))?;
        Some(Reply::saying(format!(
            "Answer: {letter}.\nAction: {}",
            random.choice(["CLICK", "SELECT", "TYPE"])?
        )))
    }

    fn transcript(&self) -> &[Message] {
        &self.transcript
    }
}

fn f1(predicted: &str, target: &str) -> f64 {
    let [predicted, target] = [predicted, target].map(|it| words(it).collect::<HashSet<_>>());
    2.0 * predicted.intersection(&target).count() as f64
        / (predicted.len() + target.len()).max(1) as f64
}
