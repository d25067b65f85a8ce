//! An episode of a household game, under either release's protocol.

use serde::Serialize;
use serde_json::{Value, json};
use workbench_core::episode::{
    Ending, Environment, Grade, Message, Observation, Outage, Record, Reply, Texts, Turn,
};
use workbench_core::excerpt;
use workbench_core::python::strip;

use super::game::Game;
use super::snapping::closest_command;
use crate::task_sets;

const LIST_TITLE: &str = "AVAILABLE ACTIONS";

/// One episode: a game, and the agent's conversation about it.
pub struct HouseholdEpisode {
    game: Game,
    is_fc: bool,
    texts: Texts,
    turn: Turn,
    init_prompt: String,
    num_rounds: u32,
    log: Vec<Round>,
    /// The status that a win would get. Upstream's quirk: that of the latest malformed reply stays in place.
    status_of_win: &'static str,
}

#[derive(Serialize)]
struct Round {
    round: u32,
    output: String,
    /// The action as the agent wrote it.
    #[serde(skip)]
    written: String,
    action: String,
    admissible_commands: Vec<String>,
    observation: String,
    done: bool,
}

impl HouseholdEpisode {
    pub fn new(game: Game, kind: &str, is_fc: bool, texts: Texts) -> Result<Self, String> {
        // The first paragraph is a banner.
        let opening = game.opening()?.split("\n\n").skip(1).collect::<Vec<_>>().join("\n");
        let init_prompt = texts.fill("task", &[("opening", &opening)]) + &action_list(&game);
        let turn = if is_fc {
            let tool = task_sets::tool(&texts, "take_action", &["action"]);
            Turn::with_tools(texts.get("fc.system"), &init_prompt, vec![tool.into()])
        } else {
            let rules =
                ["v0.2.rules", "v0.2.acknowledgement"].map(|name| texts.get(name).to_owned());
            let example = texts.messages(&format!("v0.2.example.{kind}"));
            Turn::of_texts([rules.to_vec(), example, vec![init_prompt.clone()]].concat())
        };
        Ok(HouseholdEpisode {
            game,
            is_fc,
            texts,
            turn,
            init_prompt,
            num_rounds: 0,
            log: Vec::new(),
            status_of_win: "completed",
        })
    }

    /// Plays and logs the admissible command that is closest to the action, and returns what the agent is told.
    fn play(&mut self, output: &str, action: &str) -> Result<String, Outage> {
        let admissible_commands: Vec<_> =
            self.game.admissible().into_iter().map(str::to_owned).collect();
        let written = excerpt(action.trim());
        let action = closest_command(action, &self.game.admissible());
        let said = self
            .game
            .step(&action)
            .map_err(|cause| Outage::Passing(format!("its game cannot be played: {cause}")))?;
        let arrival = said.strip_prefix("You arrive at loc ").and_then(|it| it.split_once(". "));
        let observation = arrival.map_or(said.as_str(), |it| it.1).to_owned();
        let answer = observation.clone() + &action_list(&self.game);
        self.log.push(Round {
            round: self.num_rounds,
            output: output.to_owned(),
            written,
            action,
            admissible_commands,
            observation,
            done: self.game.is_won(),
        });
        Ok(answer)
    }

    /// The grade, if the round that was just played ended the game.
    fn outcome(&self) -> Option<Grade> {
        match self.log.as_slice() {
            // Upstream looks for repeats from the fourth round on, and before it looks for a win.
            [.., _, first, second, third]
                if first.output == second.output && second.output == third.output =>
            {
                let cause = format!(
                    "It gave `{}` three times in a row, which ends the game.",
                    third.written
                );
                Some(self.lost(Grade::failed("agent invalid action", cause)))
            }
            [.., last] if last.done => {
                Some(Grade::new(self.status_of_win, 1.0).with_result(self.result(1)))
            }
            _ => None,
        }
    }

    fn step_in_fc(&mut self, reply: &Reply) -> Result<Option<Grade>, Outage> {
        let Some((call, others)) = reply.calls.split_first() else {
            self.status_of_win = "agent validation failed";
            self.turn.say(self.texts.get("fc.no_call"));
            return Ok(None);
        };
        let (observation, grade) = match call.first_value().and_then(Value::as_str) {
            Some(action) => (Observation::data(self.play(action, action)?), self.outcome()),
            None => {
                self.status_of_win = "agent invalid action";
                (Observation::error(self.texts.get("fc.bad_arguments")), None)
            }
        };
        self.turn.answer(call, observation);
        for call in others {
            self.turn.answer(call, task_sets::extra_call_error());
        }
        Ok(grade)
    }

    fn step_in_v0_2(&mut self, reply: &str) -> Result<Option<Grade>, Outage> {
        let action = reply
            .split_once("ACTION:")
            .and_then(|it| it.1.split('\n').next())
            .filter(|it| !strip(it).is_empty());
        let Some(action) = action else {
            return Ok(Some(self.lost(Grade::failed(
                "agent invalid action",
                "The reply has no `ACTION:` with an action after it.",
            ))));
        };
        // The agent sees only the newest list.
        if let [.., Message::User(answered), _] = self.turn.messages.as_mut_slice() {
            answered.truncate(answered.find(LIST_TITLE).unwrap_or(answered.len()));
        }
        let answer = self.play(reply, action)?;
        self.turn.say(answer);
        Ok(self.outcome())
    }

    /// Adds to a failing grade the goals that are unmet and the actions that were replaced.
    fn lost(&self, grade: Grade) -> Grade {
        let unmet = self.game.unmet_goals().into_iter().map(|it| format!("Not met: {it}"));
        let is_replaced = |it: &&Round| !it.output.to_lowercase().contains(&it.action);
        let replaced = self.log.iter().filter(is_replaced).map(|it| {
            format!(
                "Round {}: `{}` was not an available action, and was taken for `{}`",
                it.round, it.written, it.action
            )
        });
        let lines: Vec<_> = grade.cause.iter().cloned().chain(unmet).chain(replaced).collect();
        grade.because(lines.join("\n")).with_result(self.result(0))
    }

    fn result(&self, result: u8) -> Value {
        json!({"result": result, "init_prompt": self.init_prompt, "log": self.log})
    }
}

impl Environment for HouseholdEpisode {
    fn turn(&self) -> &Turn {
        &self.turn
    }

    async fn step(&mut self, reply: Reply) -> Result<Option<Record>, Outage> {
        self.num_rounds += 1;
        self.turn.hear(&reply);
        let grade = if self.is_fc {
            self.step_in_fc(&reply)?
        } else {
            self.step_in_v0_2(reply.whole_text())?
        };
        Ok(grade.map(Record::from))
    }

    fn random_reply(&self, seed: u64) -> Option<Reply> {
        let action = fastrand::Rng::with_seed(seed).choice(self.game.admissible())?;
        Some(if self.is_fc {
            task_sets::calling("take_action", "action", action)
        } else {
            Reply::saying(format!("ACTION: {action}"))
        })
    }

    async fn finish(&mut self, ending: Ending) -> Record {
        self.lost(
            Grade::cut_short(&ending)
                .because(format!("The goal was not reached. {}", ending.error()).trim_end()),
        )
        .into()
    }
}

fn action_list(game: &Game) -> String {
    format!(" {LIST_TITLE}: {}\n", game.admissible().join("\n"))
}
