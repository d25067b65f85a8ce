//! Transcripts as other tools take them: for fine-tuning, as pairs of preferences, and for Every Eval Ever.

mod conversations;
mod eee;

use std::collections::VecDeque;
use std::io::Write;

use conversations::THINKING;
pub use conversations::{ChosenRun, Conversation, VisitConversation};
use serde_json::{Value, json};
use workbench_core::error::{Error, Result};
use workbench_core::whole_file;

use super::{Export, Reports};

/// How many idle examples may wait for the others to make room for them.
const MAX_WAITING: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Style {
    /// A call's arguments are an object
    Trl,
    /// They are JSON text
    Openai,
}

/// How a training file is written.
#[derive(Clone, Copy)]
pub struct Form {
    pub style: Style,
    /// The largest share of examples that pass by doing nothing.
    pub max_idle_share: f64,
}

/// How many lines a file got, and how many it did not.
#[derive(Default)]
pub struct Written {
    pub num_lines: u64,
    pub num_idle: u64,
    pub num_idle_left_out: u64,
    /// Episodes with no transcript or without the declarations of their tools, and passing ones with a flawed reply.
    pub num_incomplete: u64,
}

/// A training file as it is being written.
struct TrainingFile<'a> {
    file: &'a mut dyn Write,
    max_idle_share: f64,
    /// Idle examples for which the share has no room yet.
    waiting: VecDeque<String>,
    written: Written,
}

/// Writes a line for each passing episode of those that `for_each_example` visits.
pub fn export_sft(
    export: &Export,
    form: Form,
    for_each_example: impl FnOnce(VisitConversation<'_>) -> Result<()>,
) -> Result<Written> {
    write_lines(export, form, "passing episodes", |lines| {
        for_each_example(&mut |episode: Conversation| {
            if episode.reward < 1.0 || !lines.admit(&episode) {
                return Ok(());
            }
            let mut messages = form.style.messages(&episode);
            while messages.last().is_some_and(|it| it["role"] != "assistant") {
                messages.pop();
            }
            lines.add(json!({"messages": messages}), &episode)
        })
    })
}

impl Reports<'_> {
    /// Writes a line for each pair of a passing and a failing episode of one task, under the same prompt and tools.
    pub(crate) fn export_preferences(
        self,
        runs: &[ChosenRun],
        form: Form,
        export: &Export,
    ) -> Result<Written> {
        write_lines(export, form, "task with both a passing and a failing episode", |lines| {
            let mut of_task = Vec::<Conversation>::new();
            self.for_each_example(runs, export, &mut |episode| {
                if of_task
                    .last()
                    .is_some_and(|it| it.suite != episode.suite || it.task_id != episode.task_id)
                {
                    add_pairs(&std::mem::take(&mut of_task), form.style, lines)?;
                }
                if lines.admit(&episode) {
                    of_task.push(episode);
                }
                Ok(())
            })?;
            add_pairs(&of_task, form.style, lines)
        })
    }

    /// Visits the runs' episodes, as the rules for training judge them.
    pub(crate) fn for_each_example(
        self,
        runs: &[ChosenRun],
        export: &Export,
        visit: VisitConversation<'_>,
    ) -> Result<()> {
        let withheld = self.withheld_text(export.includes_browsing_text)?;
        // Nothing says which of these runs' episodes are good.
        let scaled = self.scaled_runs(&export.runs.rules)?;
        let runs: Vec<&ChosenRun> =
            runs.iter().filter(|it| !scaled.contains(&it.run.run_id)).collect();
        self.for_each_conversation(
            &runs,
            &export.runs,
            |run| run.training_rules.as_deref(),
            &mut |episode| {
                // An example is nothing but its text.
                if withheld.stand_in(&episode.run_id, &episode.task_id).is_some() {
                    return Ok(());
                }
                visit(episode)
            },
        )
    }
}

/// Pairs one task's episodes, so that none is used twice.
fn add_pairs(episodes: &[Conversation], style: Style, lines: &mut TrainingFile<'_>) -> Result<()> {
    let (passing, mut failing): (Vec<_>, Vec<_>) =
        episodes.iter().map(|it| (it, style.messages(it))).partition(|it| it.0.reward >= 1.0);
    for (episode, chosen) in passing {
        let found = failing.iter().enumerate().find_map(|(place, (other, rejected))| {
            if other.tools != episode.tools {
                return None;
            }
            Some((place, prompt_length(episode, &chosen, rejected)?))
        });
        if let Some((place, at)) = found {
            let (_, rejected) = failing.remove(place);
            let pair =
                json!({"prompt": chosen[..at], "chosen": chosen[at..], "rejected": rejected[at..]});
            lines.add(pair, episode)?;
        }
    }
    Ok(())
}

/// How many messages make the prompt of a pair. `None` unless the two share one, and differ in how they go on from it.
fn prompt_length(episode: &Conversation, chosen: &[Value], rejected: &[Value]) -> Option<usize> {
    // Unless its briefing is known, a prompt may have worked examples, and so is all that the two share.
    let is_end = |(left, right): (&Value, &Value)| {
        left != right || (episode.briefing.is_some() && left["role"] == "assistant")
    };
    let at = chosen.iter().zip(rejected).position(is_end)?;
    let are_replies = chosen[at]["role"] == "assistant" && rejected[at]["role"] == "assistant";
    if are_replies && chosen != rejected { Some(at) } else { None }
}

fn write_lines(
    export: &Export,
    form: Form,
    wanted: &str,
    fill: impl FnOnce(&mut TrainingFile<'_>) -> Result<()>,
) -> Result<Written> {
    // These formats allow no mark of ours.
    export.check_replaceable(&export.path, |_| false)?;
    whole_file::write(&export.path, |file| {
        let mut lines = TrainingFile {
            file,
            max_idle_share: form.max_idle_share,
            waiting: VecDeque::new(),
            written: Written::default(),
        };
        fill(&mut lines)?;
        let mut written = lines.written;
        written.num_idle_left_out += lines.waiting.len() as u64;
        match written {
            Written { num_lines: 0, num_idle_left_out: 1.., .. } => Err(Error::Setting(
                "every example passes by doing nothing; `--max-idle-share 1` keeps those"
                    .to_owned(),
            )),
            Written { num_lines: 0, .. } => Err(Error::Nothing(format!("{wanted} to export"))),
            _ => Ok(written),
        }
    })
}

impl TrainingFile<'_> {
    /// Whether the episode is fit for the file. One that is not is counted as incomplete.
    fn admit(&mut self, episode: &Conversation) -> bool {
        // A failing episode is never imitated, so its flaws may stay.
        let is_fit = episode.is_whole() && (episode.reward < 1.0 || !episode.has_flawed_reply());
        self.written.num_incomplete += u64::from(!is_fit);
        is_fit
    }

    /// Writes an example. An idle one waits until the lines so far have room for it, so the file never exceeds the share.
    fn add(&mut self, fields: Value, episode: &Conversation) -> Result<()> {
        let mut line = fields.to_string();
        // The declarations are long, and are JSON already.
        let tools = episode.tools.as_deref().unwrap_or("[]");
        line.insert_str(line.len() - 1, &format!(",\"tools\":{tools}"));
        let written = &mut self.written;
        if !episode.is_idle {
            writeln!(self.file, "{line}")?;
            written.num_lines += 1;
        } else if self.waiting.len() < MAX_WAITING {
            self.waiting.push_back(line);
        } else {
            written.num_idle_left_out += 1;
        }
        while (written.num_idle + 1) as f64 <= self.max_idle_share * (written.num_lines + 1) as f64
            && let Some(line) = self.waiting.pop_front()
        {
            writeln!(self.file, "{line}")?;
            written.num_lines += 1;
            written.num_idle += 1;
        }
        Ok(())
    }
}

impl Style {
    fn messages(self, episode: &Conversation) -> Vec<Value> {
        if self == Style::Trl {
            return episode.messages(arguments_object);
        }
        let mut messages = episode.messages(|text| text.into());
        for message in messages.iter_mut().filter_map(Value::as_object_mut) {
            message.shift_remove("name");
            message.shift_remove(THINKING);
        }
        messages
    }
}

fn arguments_object(text: &str) -> Value {
    workbench_core::json::object(workbench_core::json::parse(text).unwrap_or_default()).into()
}
