//! Transcripts as other tools take them: for fine-tuning, as pairs of preferences, and for Every Eval Ever.

mod conversations;
mod eee;

use std::collections::VecDeque;
use std::io::Write;

pub use conversations::ChosenRun;
use conversations::{Conversation, THINKING, Visit, for_each_solution};
use serde_json::{Value, json};
use workbench_core::error::{Error, Result};
use workbench_core::event::Observer;
use workbench_core::whole_file;
use workbench_office::generate::training::TrainingSet;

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

/// Whose episodes are exported.
pub enum Examples<'a> {
    Runs(&'a [ChosenRun]),
    Solver(&'a TrainingSet, &'a Observer),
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

struct Lines<'a> {
    file: &'a mut dyn Write,
    max_idle_share: f64,
    waiting: VecDeque<String>,
    written: Written,
}

impl Reports<'_> {
    /// A line for each passing episode.
    pub(crate) fn export_sft(
        self,
        examples: &Examples<'_>,
        form: Form,
        export: &Export,
    ) -> Result<Written> {
        write_lines(export, form, "passing episodes", |lines| {
            self.for_each_example(examples, export, &mut |episode| {
                if episode.reward < 1.0 || !lines.can_take(&episode) {
                    return Ok(());
                }
                let mut messages = form.style.messages(&episode);
                messages.truncate(
                    messages
                        .iter()
                        .rposition(|it| it["role"] == "assistant")
                        .map_or(0, |at| at + 1),
                );
                lines.add(json!({"messages": messages}), &episode)
            })
        })
    }

    /// A line for each pair of a passing and a failing episode of one task, under the same prompt and tools.
    pub(crate) fn export_preferences(
        self,
        examples: &Examples<'_>,
        form: Form,
        export: &Export,
    ) -> Result<Written> {
        write_lines(export, form, "task with both a passing and a failing episode", |lines| {
            let mut of_task = Vec::<Conversation>::new();
            self.for_each_example(examples, export, &mut |episode| {
                if of_task.last().is_some_and(|it| {
                    (&it.suite, &it.task_id) != (&episode.suite, &episode.task_id)
                }) {
                    add_pairs(&std::mem::take(&mut of_task), form.style, lines)?;
                }
                of_task.extend(lines.can_take(&episode).then_some(episode));
                Ok(())
            })?;
            add_pairs(&of_task, form.style, lines)
        })
    }

    fn for_each_example(
        self,
        examples: &Examples<'_>,
        export: &Export,
        visit: Visit<'_>,
    ) -> Result<()> {
        match examples {
            Examples::Runs(runs) => {
                let withheld = self.withheld_text(export.includes_browsing_text)?;
                self.for_each_conversation(runs, &export.runs.rules, &mut |episode| {
                    // An example is nothing but its text.
                    if withheld.is_in_sample(&episode.run_id, &episode.task_id) {
                        return Ok(());
                    }
                    visit(episode)
                })
            }
            Examples::Solver(set, observer) => for_each_solution(set, *observer, visit),
        }
    }
}

/// No episode is used twice.
fn add_pairs(episodes: &[Conversation], style: Style, lines: &mut Lines<'_>) -> Result<()> {
    let (passing, mut failing): (Vec<_>, Vec<_>) =
        episodes.iter().map(|it| (it, style.messages(it))).partition(|it| it.0.reward >= 1.0);
    for (episode, chosen) in passing {
        // AgentBench's prompts have worked examples, so there the prompt is all that the two share.
        let split = |rejected: &[Value]| {
            let is_workbench = episode.has_side_effect.is_some();
            let is_end = |(left, right): (&Value, &Value)| {
                left != right || (is_workbench && left["role"] == "assistant")
            };
            let at = chosen.iter().zip(rejected).position(is_end)?;
            (chosen[at]["role"] == "assistant"
                && rejected[at]["role"] == "assistant"
                && chosen != rejected)
                .then_some(at)
        };
        let fitting = failing.iter().enumerate().filter(|(_, it)| it.0.tools == episode.tools);
        if let Some((place, at)) =
            fitting.filter_map(|(place, it)| Some((place, split(&it.1)?))).next()
        {
            let rejected = failing.remove(place).1;
            lines.add(
                json!({"prompt": chosen[..at], "chosen": chosen[at..], "rejected": rejected[at..]}),
                episode,
            )?;
        }
    }
    Ok(())
}

fn write_lines(
    export: &Export,
    form: Form,
    wanted: &str,
    fill: impl FnOnce(&mut Lines<'_>) -> Result<()>,
) -> Result<Written> {
    // These formats allow no mark of ours.
    export.check_replaceable(&export.path, |_| false)?;
    whole_file::write(&export.path, |file| {
        let mut lines = Lines {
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

impl Lines<'_> {
    fn can_take(&mut self, episode: &Conversation) -> bool {
        // A failing episode is never imitated, so its flaws may stay.
        let is_fit = episode.is_whole() && (episode.reward < 1.0 || !episode.has_flawed_reply());
        self.written.num_incomplete += u64::from(!is_fit);
        is_fit
    }

    /// The share holds for the file as far as it is written, and so for the whole.
    fn add(&mut self, fields: Value, episode: &Conversation) -> Result<()> {
        let mut line = fields.to_string();
        // The declarations are long, and are JSON already.
        line.insert_str(
            line.len() - 1,
            &format!(",\"tools\":{}", episode.tools.as_deref().unwrap_or("[]")),
        );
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
            (written.num_lines, written.num_idle) = (written.num_lines + 1, written.num_idle + 1);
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
