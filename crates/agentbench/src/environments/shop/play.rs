//! An episode in the shop, under either release's protocol.

use serde_json::{Value, json};
use workbench_core::episode::{
    Ending, Environment, Grade, Observation, Outage, Record, Reply, Services, Texts, Turn,
};
use workbench_core::python::{Literal, print_list};

use super::pages::{Effect, Visit};
use super::{ShoppingTask, catalogue, reward};
use crate::task_sets;

const SEARCH: &str = "search_action";
const CLICK: &str = "click_action";

/// One episode: the agent's conversation, and its visit to the shop.
pub struct Shopping {
    wish: ShoppingTask,
    pub(super) visit: Visit,
    texts: Texts,
    seed: u64,
    turn: Turn,
    /// The page, or the reminder that has taken its place.
    observation: String,
    history: Vec<Value>,
}

impl Shopping {
    pub fn new(wish: ShoppingTask, services: Services) -> Self {
        let Services { texts, seed, .. } = services;
        let visit = Visit::default();
        let observation = visit.observation(&wish.goal.text);
        let mut shopping = Shopping {
            wish,
            visit,
            texts,
            seed,
            turn: Turn::default(),
            observation,
            history: Vec::new(),
        };
        let texts = &shopping.texts;
        let page = shopping.page("page", "");
        shopping.turn = if shopping.wish.is_fc {
            let tools = [(SEARCH, "keywords"), (CLICK, "value")]
                .map(|(name, parameter)| task_sets::tool(texts, name, &[parameter]).into());
            Turn::with_tools(texts.get("fc.system"), &page, tools.into())
        } else {
            let rules =
                ["v0.2.rules", "v0.2.acknowledgement"].map(|name| texts.get(name).to_owned());
            Turn::of_texts([rules.into(), texts.messages("v0.2.example"), vec![page]].concat())
        };
        shopping
    }

    /// Fills a prompt with the open page and the actions that it offers.
    fn page(&self, prompt: &str, action: &str) -> String {
        let clickables = print_list(self.visit.clickables().into_iter().collect());
        let actions = format!(
            "{{'has_search_bar': {}, 'clickables': {clickables}}}",
            if self.visit.has_search_bar() { "True" } else { "False" }
        );
        self.texts.fill(
            prompt,
            &[("action", action), ("observation", &self.observation), ("actions", &actions)],
        )
    }

    fn note_round(&mut self, response: &str, action: Option<&str>) {
        let actions = json!({"has_search_bar": self.visit.has_search_bar(), "clickables": self.visit.clickables()});
        self.history.push(json!({"observation": self.observation, "available_actions": actions, "response": response, "action": action}));
    }

    /// Carries out an action, and gives the grade if that ended the episode.
    pub(super) async fn play(
        &mut self,
        response: &str,
        action: &str,
    ) -> Result<Option<Grade>, Outage> {
        self.note_round(response, Some(action));
        let wish = self.wish.clone();
        let mut visit = self.visit.clone();
        let action = action.to_owned();
        let seed = self.seed.wrapping_add(self.history.len() as u64);
        let work = self.wish.catalogue.file.read(move |connection| {
            let effect = visit.act(&wish.catalogue, connection, &action, seed)?;
            let wanted = if effect == Effect::Bought {
                Some(catalogue::product(connection, wish.goal.product)?)
            } else {
                None
            };
            Ok((visit, effect, wanted))
        });
        let permit = self.wish.catalogue.permits.acquire().await;
        let (visit, effect, wanted) = work.await?;
        drop(permit);
        if effect == Effect::Broken {
            return Ok(Some(self.graded(Grade::failed(
                "task error",
                "Upstream's shop fails on a search for `<a>`, or for `<c>` alone.",
            ))));
        }
        let purchase = wanted.map(|wanted| {
            reward::purchase(&self.wish.goal, &wanted, &visit.product, &visit.choices)
        });
        self.observation = visit.observation(&self.wish.goal.text);
        self.visit = visit;
        if let Some(round) = self.history.last_mut() {
            round["reward"] = json!(purchase.as_ref().map_or(0.0, |it| it.reward));
            round["done"] = json!(purchase.is_some());
        }
        Ok(purchase.map(|purchase| {
            let mut grade = self.graded(
                Grade::new("completed", purchase.reward).because(purchase.explanation.join("\n")),
            );
            grade.result["purchase"] = json!(purchase);
            grade
        }))
    }

    async fn step_in_v0_2(&mut self, reply: &str) -> Result<Option<Grade>, Outage> {
        // Upstream's quirk: an action ends at its first `]`.
        let Some(found) = regex!(r"[Aa]ction: *\n* *((search|click)\[.+?])").captures(reply) else {
            self.note_round(reply, None);
            return Ok(Some(self.graded(Grade::failed(
                "agent validation failed",
                "The reply has no `Action:` with a search or a click after it.",
            ))));
        };
        let grade = self.play(reply, &found[1]).await?;
        if grade.is_none() {
            self.turn.say(self.page("page", ""));
        }
        Ok(grade)
    }

    async fn step_in_fc(&mut self, reply: &Reply) -> Result<Option<Grade>, Outage> {
        let Some((call, others)) = reply.calls.split_first() else {
            self.note_round(&reply.text, None);
            self.observation = self.texts.get("fc.no_call").to_owned();
            self.turn.say(self.page("page", ""));
            return Ok(None);
        };
        let (observation, grade) = match (call.name.as_str(), call.first_value()) {
            (_, None) => {
                let complaint = self.texts.get("fc.bad_arguments");
                (Observation::error(format!("{complaint}\n\n{}", self.page("page", ""))), None)
            }
            (tool @ (SEARCH | CLICK), Some(value)) => {
                let action = format!(
                    "{}[{}]",
                    tool.trim_end_matches("_action"),
                    Literal::from(value).into_text()
                );
                let grade = self.play(&reply.text, &action).await?;
                let text = if grade.is_some() {
                    task_sets::SUBMITTED.to_owned()
                } else {
                    self.page("fc.page", &action)
                };
                (Observation::data(text), grade)
            }
            _ => {
                self.note_round(&reply.text, None);
                (Observation::data(self.page("page", "")), None)
            }
        };
        self.turn.answer(call, observation);
        for call in others {
            self.turn.answer(call, task_sets::extra_call_error());
        }
        Ok(grade)
    }

    fn graded(&self, grade: Grade) -> Grade {
        let result = json!({"reward": grade.reward, "history": self.history});
        grade.with_result(result)
    }
}

impl Environment for Shopping {
    fn turn(&self) -> &Turn {
        &self.turn
    }

    async fn step(&mut self, reply: Reply) -> Result<Option<Record>, Outage> {
        self.turn.hear(&reply);
        let grade = if self.wish.is_fc {
            self.step_in_fc(&reply).await?
        } else {
            self.step_in_v0_2(reply.whole_text()).await?
        };
        Ok(grade.map(Record::from))
    }

    async fn finish(&mut self, ending: Ending) -> Record {
        let mut grade = Grade::cut_short(&ending)
            .because(format!("Nothing was bought. {}", ending.error()).trim_end());
        // Upstream's quirk: v0.2 takes an overflow for a reply with no action.
        if ending.is_context_limit() && !self.wish.is_fc {
            grade.status = "agent validation failed".to_owned();
        }
        self.graded(grade).into()
    }

    fn random_reply(&self, seed: u64) -> Option<Reply> {
        let (tool, parameter, value) = if self.visit.has_search_bar() {
            (SEARCH, "keywords", "<r>".to_owned())
        } else {
            (CLICK, "value", fastrand::Rng::with_seed(seed).choice(self.visit.clickables())?)
        };
        Some(if self.wish.is_fc {
            task_sets::calling(tool, parameter, &value)
        } else {
            Reply::saying(format!("Action: {}[{value}]", tool.trim_end_matches("_action")))
        })
    }
}
