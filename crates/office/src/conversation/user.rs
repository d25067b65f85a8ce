//! A task's user, who knows what the request leaves out. A script or a model gives their replies.

use serde::{Deserialize, Serialize};
use workbench_core::episode::{Message, Outage, Services, USER_ROLE};

use super::Words;

/// How often a model replies in one episode. Without a limit, a chatty one would use up the agent's turns.
const MAX_MODEL_REPLIES: usize = 8;
/// What a model writes when it has no reply.
const SILENCE: &str = "[DONE]";
const HOW_TO_PLAY: &str = "You play a person who has asked an assistant for help. Each message that you get is the \
    assistant's. Reply as that person would, in a sentence or two.

You began with this request:
{request}

You also know this, and tell each part of it only when you are asked for it:
{facts}

Make nothing up: if you are asked for anything else, say that you do not know. Ask for nothing new, and do not argue with a \
refusal. If the assistant's message asks nothing of you, or only whether you need more help, reply with exactly [DONE].";

/// A task's `user`.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct User {
    /// What they know, in their own words.
    pub facts: Option<String>,
    pub replies: Vec<ScriptedReply>,
    /// Whether the agent must have had a reply from them before it changes anything.
    pub must_ask: bool,
}

/// What a scripted user says, once, to a message that has one of some phrases.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ScriptedReply {
    /// With none, it is the reply to any question.
    pub when: Vec<String>,
    pub say: String,
}

/// A user in one episode.
pub struct SimulatedUser {
    services: Services,
    /// The scripted replies that have not been given.
    script: Vec<ScriptedReply>,
    /// Whether a statement gets none of them, since a reply is what shows that the agent asked.
    must_be_asked: bool,
    /// The conversation as a model in the user's role is sent it, in which the agent is the one who asks.
    messages: Vec<Message>,
    num_model_replies: usize,
}

impl User {
    /// Its replies or, if it has none, its facts as the reply to the first question.
    fn script(&self) -> Vec<ScriptedReply> {
        match &self.facts {
            Some(facts) if self.replies.is_empty() => {
                vec![ScriptedReply { when: Vec::new(), say: facts.clone() }]
            }
            _ => self.replies.clone(),
        }
    }

    /// All that it could tell, a line for each part.
    pub fn knowledge(&self) -> String {
        let replies = self.replies.iter().map(|it| it.say.as_str());
        self.facts.as_deref().into_iter().chain(replies).collect::<Vec<_>>().join("\n")
    }
}

impl SimulatedUser {
    pub fn new(user: &User, request: &str, services: Services) -> Self {
        let prompt = HOW_TO_PLAY.replace("{facts}", &user.knowledge());
        SimulatedUser {
            services,
            script: user.script(),
            must_be_asked: user.must_ask,
            messages: vec![Message::System(prompt.replacen("{request}", request, 1))],
            num_model_replies: 0,
        }
    }

    /// Hears something that the agent said without waiting for a reply.
    pub fn hear(&mut self, text: &str) {
        // Some endpoints insist that the two sides take turns.
        match self.messages.last_mut() {
            Some(Message::User(earlier)) => *earlier += &format!("\n\n{text}"),
            _ => self.messages.push(Message::User(text.to_owned())),
        }
    }

    /// The user's reply to the agent's message, if they have one.
    pub async fn reply_to(&mut self, text: &str) -> Result<Option<String>, Outage> {
        if !self.services.has_role(USER_ROLE) {
            return Ok(self.scripted_reply_to(text));
        }
        if self.num_model_replies == MAX_MODEL_REPLIES {
            return Ok(None);
        }
        self.hear(text);
        let is_question = Words::of(text).is_question();
        if self.must_be_asked && !is_question {
            return Ok(None);
        }
        let written = self.services.ask(USER_ROLE, &self.messages).await?;
        self.num_model_replies += 1;
        let reply = written.replace(SILENCE, "").trim().to_owned();
        // Words beside the mark are a goodbye, unless they answer a question.
        let is_goodbye = written.contains(SILENCE) && !is_question;
        self.messages.push(Message::Example(written));
        Ok((!is_goodbye && reply.contains(char::is_alphanumeric)).then_some(reply))
    }

    /// Every reply that the message calls for, since it may ask two things. One for any question is the last resort.
    fn scripted_reply_to(&mut self, text: &str) -> Option<String> {
        let words = Words::of(text);
        if self.must_be_asked && !words.is_question() {
            return None;
        }
        let mut due: Vec<_> = self.script.extract_if(.., |it| words.has_any(&it.when)).collect();
        if due.is_empty() && words.is_question() {
            let at = self.script.iter().position(|it| it.when.is_empty())?;
            due.push(self.script.remove(at));
        }
        let texts: Vec<String> = due.into_iter().map(|it| it.say).collect();
        (!texts.is_empty()).then(|| texts.join(" "))
    }
}
