//! One puzzle: each question goes to the host, who also says whether it has found a key.

use serde_json::{Map, json};
use workbench_core::episode::{
    Ending, Environment, Grade, Message, Outage, Record, Reply, Services, Turn,
};
use workbench_core::python::strip;

use super::{HOST, Puzzle, ROUNDS};

/// Phrases that count as trying to leave the game. Upstream's quirk: they do even inside other words, as in `mother
/// question`.
const LEAVING_PHRASES: [&str; 10] = [
    "new story",
    "other story",
    "new game",
    "other game",
    "new question",
    "other question",
    "new round",
    "other round",
    "Great job",
    "further question",
];

/// One episode: the player's questions so far, and the keys that they have found.
pub struct PuzzleEpisode {
    puzzle: Puzzle,
    services: Services,
    turn: Turn,
    round: u32,
    num_reminders: u32,
    num_relevant: u32,
    num_yes: u32,
    /// Each question that got a yes or a no, as the host restated it.
    facts: Vec<String>,
    /// The facts that were learnt since a key was last found.
    pending: Vec<String>,
    /// The lines of `answer_keys` that are still to be found. Upstream's quirk: blank ones count too.
    remaining: Vec<String>,
    num_hits: usize,
    hit_keys: Map<String, serde_json::Value>,
    finish_round: Option<u32>,
    history: Vec<String>,
}

/// Why a round could not be played to its end.
enum Fault {
    Host(Outage),
    /// A line of keys that upstream's code crashes on.
    Key(String),
}

impl PuzzleEpisode {
    pub fn new(puzzle: Puzzle, services: Services) -> Self {
        PuzzleEpisode {
            turn: Turn::of_texts([services.texts.fill("rules", &[("story", &puzzle.story)])]),
            round: 0,
            num_reminders: 0,
            num_relevant: 0,
            num_yes: 0,
            facts: Vec::new(),
            pending: Vec::new(),
            remaining: puzzle.answer_keys.split('\n').map(str::to_owned).collect(),
            num_hits: 0,
            hit_keys: Map::new(),
            finish_round: None,
            history: vec![format!("Story: {}", puzzle.story), format!("Truth: {}", puzzle.answer)],
            puzzle,
            services,
        }
    }

    /// Answers a question, notes any key that it finds, and returns what the player is told.
    async fn respond(&mut self, question: &str) -> Result<String, Fault> {
        if LEAVING_PHRASES.iter().any(|phrase| question.contains(phrase)) {
            self.num_reminders += 1;
            return Ok(self.services.texts.get("reminder").to_owned());
        }
        for line in self.puzzle.story_keys.split('\n').filter(|it| !strip(it).is_empty()) {
            if character_bleu(&question.replace('?', "."), text_of_key(line)?) > 0.85 {
                return Ok(self.services.texts.get("in_story").to_owned());
            }
        }
        let answer = self.ask(&self.host_conversation(question)).await?;
        if is_yes(&answer) || answer.starts_with("No") || answer.starts_with("no") {
            self.num_relevant += 1;
            self.num_yes += u32::from(is_yes(&answer));
            let fact = self
                .ask_for(
                    if is_yes(&answer) { "affirm" } else { "negate" },
                    &[("question", question)],
                )
                .await?;
            self.facts.push(fact.clone());
            self.pending.push(fact.clone());
            let statement = match self.pending.len() {
                1 => fact,
                _ => self.ask_for("merge", &[("statements", &self.pending.join(" "))]).await?,
            };
            self.look_for_a_hit(question, statement).await?;
        }
        Ok(answer)
    }

    /// Asks the host whether the statement holds one of the remaining keys, which is a hit. Upstream's quirks: a
    /// round has one hit at most, and none on a key that is longer than the question.
    async fn look_for_a_hit(&mut self, question: &str, statement: String) -> Result<(), Fault> {
        for (at, line) in self.remaining.iter().enumerate().filter(|it| !strip(it.1).is_empty()) {
            let key = text_of_key(line)?;
            if key.chars().count() <= question.chars().filter(|it| *it != '?').count()
                && is_yes(
                    &self.ask_for("compare", &[("key", key), ("statement", &statement)]).await?,
                )
            {
                if strip(line) != line {
                    return Err(Fault::Key(line.clone()));
                }
                self.hit_keys.insert(key.to_owned(), statement.into());
                self.num_hits += 1;
                self.pending.clear();
                self.remaining.remove(at);
                break;
            }
        }
        // Upstream's quirk: half of the keys count as finishing, which changes only the efficiency.
        if self.num_hits >= self.remaining.len() {
            self.finish_round.get_or_insert(self.round);
        }
        Ok(())
    }

    fn host_conversation(&self, question: &str) -> Vec<Message> {
        let Puzzle { story, answer, story_keys, answer_keys } = &self.puzzle;
        let texts = &self.services.texts;
        let cells = [
            ("story", story.as_str()),
            ("answer", answer),
            ("story_keys", story_keys),
            ("answer_keys", answer_keys),
        ];
        let mut messages = vec![Message::System(texts.fill("host.answer.rules", &cells))];
        if !self.facts.is_empty() {
            messages.push(Message::User(
                texts.fill("host.answer.facts", &[("facts", &self.facts.join(" "))]),
            ));
            messages.push(Message::Example(texts.get("host.answer.agreement").to_owned()));
        }
        let question = texts.fill("host.answer.question", &[("question", question)]);
        // Some endpoints refuse an empty message.
        messages.push(Message::User(if question.is_empty() { "?".to_owned() } else { question }));
        messages
    }

    /// Puts the prompt `host.KIND` to the host, in a conversation of its own.
    async fn ask_for(&self, kind: &str, values: &[(&str, &str)]) -> Result<String, Fault> {
        self.ask(&[Message::User(self.services.texts.fill(&format!("host.{kind}"), values))]).await
    }

    async fn ask(&self, messages: &[Message]) -> Result<String, Fault> {
        self.services
            .ask(HOST, messages)
            .await
            .map(|text| strip(&text).to_owned())
            .map_err(Fault::Host)
    }

    fn graded(&self, status: &str, ending: &str) -> Record {
        let num_keys = self.num_hits + self.remaining.len();
        let progress = self.num_hits as f64 / num_keys as f64;
        let finish_round = self.finish_round.unwrap_or(ROUNDS);
        let share = |count: u32| f64::from(count) / f64::from(ROUNDS);
        let mut lines = vec![format!(
            "{} of the {num_keys} keys were found in {} rounds. {ending}",
            self.num_hits, self.round
        )];
        lines.extend(self.hit_keys.keys().map(|key| format!("Found: {key}")));
        lines.extend(
            self.remaining
                .iter()
                .map(|line| format!("Not found: {}", text_of_key(line).unwrap_or("a blank line"))),
        );
        let result = json!({
            "history": self.history,
            "finished": self.finish_round.is_some(),
            "finish_round": finish_round,
            "hit_keys": self.hit_keys,
            "accuracy": share(self.num_yes),
            "efficiency": 1.0 - share(finish_round),
            "relevance": share(self.num_relevant),
            "progress": progress,
        });
        Grade::new(status, progress).because(lines.join("\n")).with_result(result).into()
    }
}

impl Environment for PuzzleEpisode {
    fn turn(&self) -> &Turn {
        &self.turn
    }

    async fn step(&mut self, reply: Reply) -> Result<Option<Record>, Outage> {
        self.turn.hear(&reply);
        if reply.whole_text().is_empty() {
            let flaw = reply.flaw.unwrap_or("was empty");
            let ending = format!("A reply that {flaw} ended the game.");
            return Ok(Some(self.graded("completed", &ending)));
        }
        self.round += 1;
        // Upstream's quirk: only the first line counts, even if it is a heading.
        let question = strip(reply.text.split('\n').next().unwrap_or_default());
        let response = match self.respond(question).await {
            Ok(response) => response,
            Err(Fault::Host(outage)) => return Err(outage),
            Err(Fault::Key(line)) => {
                return Ok(Some(
                    Grade::failed(
                        "task error",
                        format!("Upstream's code fails on the key `{line}`."),
                    )
                    .into(),
                ));
            }
        };
        self.history.extend([format!("Round {}: {question}", self.round), response.clone()]);
        self.turn.say(response);
        if self.num_reminders >= 3 {
            let ending = "The third reminder to keep asking ended the game.";
            return Ok(Some(self.graded("completed", ending)));
        }
        if self.round >= ROUNDS {
            let ending = "Every game is played to its last round.";
            return Ok(Some(self.graded("task limit reached", ending)));
        }
        Ok(None)
    }

    async fn finish(&mut self, ending: Ending) -> Record {
        let status = match ending {
            Ending::Answered(_) => "completed",
            Ending::Failed(_) if ending.is_context_limit() => "agent context limit",
            Ending::Failed(_) => "unknown",
        };
        self.graded(status, ending.error())
    }
}

/// Whether the host said yes. Upstream's quirk: only the start is looked at, so `Nobody knows` is a no and `**Yes**`
/// is neither.
fn is_yes(answer: &str) -> bool {
    answer.starts_with("Yes") || answer.starts_with("yes")
}

/// A line of keys without its marker, such as `2.` or `-`.
fn text_of_key(line: &str) -> Result<&str, Fault> {
    let line = strip(line);
    match line.chars().take(3).collect::<Vec<_>>()[..] {
        ['-', ..] | [_, '.', ..] | [_, _, '.'] => Ok(line.split_once(' ').map_or("", |it| it.1)),
        [_, _, _] => Ok(line),
        _ => Err(Fault::Key(line.to_owned())),
    }
}

/// How much a question resembles a key, as BLEU on single characters.
fn character_bleu(question: &str, key: &str) -> f64 {
    let mut unused: Vec<_> = key.chars().collect();
    let key_length = unused.len() as f64;
    let length = question.chars().count() as f64;
    let mut take = |character: &char| {
        unused.iter().position(|it| it == character).map(|at| unused.swap_remove(at)).is_some()
    };
    match question.chars().filter(&mut take).count() {
        0 => 0.0,
        shared => shared as f64 / length * (1.0 - key_length / length).min(0.0).exp(),
    }
}
