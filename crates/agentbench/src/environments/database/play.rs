//! An episode of a database task, under either release's protocol.

use std::sync::Arc;

use serde_json::{Value, json};
use workbench_core::episode::{
    Ending, Environment, Grade, Observation, Outage, Record, Reply, Texts, ToolSpec, Turn,
};
use workbench_core::python::Literal;

use super::answers::Answer;
use super::connection::Connection;
use super::grading;
use super::task::TableTask;
use crate::task_sets::{self, FC, SUBMITTED};

pub const MAX_ROUNDS: u32 = 15;
const MAX_CHARACTERS: usize = 800;

/// One episode: the agent's conversation, and the database that its statements run on.
pub struct DatabaseEpisode {
    task: Arc<TableTask>,
    is_fc: bool,
    texts: Texts,
    database: Connection,
    turn: Turn,
    num_statements: u32,
}

pub fn tools(texts: &Texts) -> Vec<Arc<ToolSpec>> {
    let execute =
        ToolSpec { is_destructive: true, ..task_sets::tool(texts, "execute_sql", &["query"]) };
    let mut commit = task_sets::tool(texts, "commit_final_answer", &["answers"]);
    commit.schema["properties"]["answers"] = json!({"type": "array", "items": {"type": "string"}});
    vec![execute.into(), commit.into()]
}

/// Whether a reply of v0.2 asks for a statement to be run.
pub fn is_operation(reply: &str) -> bool {
    regex!("Action: (.*?)\n").captures(reply).is_some_and(|found| &found[1] == "Operation")
}

pub fn statement_in(reply: &str) -> Option<String> {
    Some(regex!("(?s)```sql\n(.*?)\n```").captures(reply)?[1].trim().replace('\n', " "))
}

impl DatabaseEpisode {
    pub async fn start(task: Arc<TableTask>, release: &str, texts: Texts) -> Result<Self, Outage> {
        let is_fc = release == FC;
        let mut database = Connection::new(task.table());
        database.open().await?;
        // Five tables of v0.2 load in no MySQL either, and upstream plays on without them.
        if is_fc && let Some(cause) = &database.load_error {
            return Err(Outage::Passing(format!("its table cannot be loaded: {cause}")));
        }
        let turn = if is_fc {
            Turn::with_tools(texts.get("fc.system"), &task.request(), tools(&texts))
        } else {
            Turn::of_texts([
                texts.get("v0.2.rules"),
                texts.get("v0.2.acknowledgement"),
                &task.request(),
            ])
        };
        Ok(DatabaseEpisode { task, is_fc, texts, database, turn, num_statements: 0 })
    }

    async fn step_in_fc(&mut self, reply: &Reply) -> Result<Option<Grade>, Outage> {
        if reply.calls.is_empty() {
            self.turn.say(self.texts.get("fc.no_call"));
        }
        for call in &reply.calls {
            let observation = match task_sets::first_argument(call, &self.turn.tools) {
                Err(complaint) => complaint,
                Ok(query) if call.name == "execute_sql" => {
                    Observation::data(self.execute(&Literal::from(query).into_text()).await?)
                }
                Ok(answer) => {
                    self.turn.answer(call, Observation::data(SUBMITTED));
                    let is_right = grading::is_right(answer, &self.task.labels());
                    let answer = Literal::from(answer).into_text();
                    return Ok(Some(self.grade("completed", Some(answer), is_right).await));
                }
            };
            self.turn.answer(call, observation);
        }
        Ok(None)
    }

    async fn step_in_v0_2(&mut self, reply: &str) -> Result<Option<Grade>, Outage> {
        let has_rounds_left = self.num_statements < MAX_ROUNDS;
        let answer = regex!("\nFinal Answer:(.*)").captures(reply).map(|found| found[1].to_owned());
        let (status, answer) = if has_rounds_left && is_operation(reply) {
            if let Some(statement) = statement_in(reply) {
                let observation = self.execute(&statement).await?;
                self.turn.say(observation);
                return Ok(None);
            }
            ("agent validation failed", None)
        } else if !has_rounds_left && answer.as_ref().is_none_or(String::is_empty) {
            ("task limit reached", None)
        } else if answer.is_some() {
            ("completed", answer)
        } else {
            ("agent validation failed", None)
        };
        let is_right = answer
            .as_ref()
            .is_some_and(|it| Answer::read(&json!(it)).is_right(&self.task.labels()));
        Ok(Some(self.grade(status, answer, is_right).await))
    }

    async fn execute(&mut self, query: &str) -> Result<String, Outage> {
        self.num_statements += 1;
        let text = match self.database.execute(query).await? {
            Ok(rows) => {
                Literal::List(rows.into_iter().take(MAX_CHARACTERS).map(Literal::Tuple).collect())
                    .to_string()
            }
            Err(cause) => cause,
        };
        Ok(match text.char_indices().nth(MAX_CHARACTERS) {
            Some((end, _)) => self.texts.fill("cut", &[("text", &text[..end])]),
            None => text,
        })
    }

    /// Grades a read by its answer, and a write by the table that it left, whatever the answer.
    async fn grade(
        &mut self,
        status: &str,
        answer: Option<String>,
        is_answer_right: bool,
    ) -> Grade {
        let (is_right, cause) = match &self.task.answer_md5 {
            None if answer.is_some() => (is_answer_right, None),
            None => {
                let cause = "No answer was given in the form that the rules ask for";
                (is_answer_right, Some(cause.to_owned()))
            }
            Some(hash) => match self.task.rows_in(&mut self.database).await {
                Ok(rows) if grading::table_hash(&rows) == *hash => (true, None),
                Ok(rows) => (false, Some(self.task.difference(rows).await)),
                Err(cause) => (false, Some(format!("The table can no longer be read: {cause}"))),
            },
        };
        Grade {
            answer,
            expected: self.task.labels(),
            cause,
            ..Grade::new(status, is_right.into()).with_result(self.result())
        }
    }

    fn result(&self) -> Value {
        json!({"type": self.task.kind(), "unlike_mysql": self.database.unlike_mysql})
    }
}

impl Environment for DatabaseEpisode {
    fn idle_reply(&self) -> Option<Reply> {
        Some(if self.is_fc {
            task_sets::calling("commit_final_answer", "answers", "")
        } else {
            Reply::saying("Action: Answer\nFinal Answer: []")
        })
    }

    fn turn(&self) -> &Turn {
        &self.turn
    }

    async fn step(&mut self, reply: Reply) -> Result<Option<Record>, Outage> {
        self.turn.hear(&reply);
        let grade = if self.is_fc {
            self.step_in_fc(&reply).await?
        } else {
            self.step_in_v0_2(reply.whole_text()).await?
        };
        Ok(grade.map(Record::from))
    }

    /// Grades an episode that was cut short. In v0.2 a right table counts however the episode ended.
    async fn finish(&mut self, ending: Ending) -> Record {
        let grade = Grade {
            expected: self.task.labels(),
            ..Grade::cut_short(&ending).with_result(self.result())
        };
        if self.is_fc || self.task.answer_md5.is_none() {
            grade.into()
        } else {
            self.grade(&grade.status, None, false).await.into()
        }
    }
}
