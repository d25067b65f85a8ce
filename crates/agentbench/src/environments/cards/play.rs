//! A model's game. Its guesses and its actions are two conversations, and neither sees the other.

use serde_json::{Value, json};
use workbench_core::episode::{
    Ending, Environment, Grade, Message, Outage, Record, Reply, Texts, Turn,
};

use super::Pairing;
use super::engine::{Game, KINDS, Move, living};
use super::opponents::{Chance, Opponent};
use super::replies::{self, Failure};
use super::reports::Reports;
use super::scripted::Player;

const TRIES: usize = 5;

pub struct Match {
    pairing: Pairing,
    opponent: Opponent,
    chance: Chance,
    pub(super) player: Seat,
}

/// The model's side of a game.
pub struct Seat {
    pub game: Game,
    seat: usize,
    texts: Texts,
    reports: Reports,
    /// That of actions, then that of guesses.
    conversations: [Turn; 2],
    /// Both in the order that things were said, with the rules only once.
    transcript: Vec<Message>,
    /// In this step.
    failures: Vec<Failure>,
    num_failed_tries: usize,
    /// The status, and why.
    forfeit: Option<(&'static str, String)>,
}

impl Match {
    pub fn new(pairing: Pairing, seed: u64, texts: Texts) -> Self {
        let (mut chance, mut placement) = (Chance::new(seed), [KINDS; 2]);
        if pairing.is_shuffled {
            placement.iter_mut().for_each(|kinds| chance.dice.shuffle(kinds));
        }
        let player = Seat::new(Game::new(placement), pairing.seat, texts);
        let mut new = Match { pairing, opponent: Opponent::new(pairing.opponent), chance, player };
        new.move_on();
        new
    }

    /// Lets the opponent move, and then asks the model unless the game is over.
    fn move_on(&mut self) -> Option<Record> {
        self.opponent.play_until(self.pairing.seat, &mut self.player.game, &mut self.chance);
        if self.player.game.winner.is_some() {
            return Some(self.graded(self.player.meta()).into());
        }
        self.player.ask();
        None
    }

    fn graded(&self, meta: Value) -> Grade {
        let (Seat { game, seat, .. }, opponent) = (&self.player, self.pairing.opponent.name());
        let (status, forfeit) = self.player.forfeit.clone().unwrap_or(("completed", String::new()));
        let (names, is_won) = (
            if *seat == 0 { ["ai", opponent] } else { [opponent, "ai"] },
            game.winner == Some(*seat),
        );
        let cause = format!(
            "{} after {}, for {}. The opponent lost {} of its 1600 health, for {:.3}. {forfeit}",
            if is_won { "Won" } else { "Lost" },
            workbench_core::counted(game.num_steps as u64, "step"),
            if is_won { "0.7" } else { "0" },
            game.damage_by(*seat),
            0.3 * game.damage_by(*seat) as f64 / 1600.0,
        );
        Grade::new(status, game.score_of(*seat)).because(cause.trim_end()).with_result(json!({
            "data": json!({"stage": 2, "base": opponent, "agent": seat}).to_string(),
            "meta": {"game": meta},
            "state": {"ai1": names[0], "ai2": names[1], "winner": game.winner.unwrap_or(0).to_string()},
        }))
    }
}

impl Environment for Match {
    fn turn(&self) -> &Turn {
        self.player.conversation()
    }

    async fn step(&mut self, reply: Reply) -> Result<Option<Record>, Outage> {
        self.chance.wait();
        self.player.hear(reply);
        Ok(self.move_on())
    }

    async fn finish(&mut self, ending: Ending) -> Record {
        if ending.is_time_limit() {
            // Upstream's quirk: such a game counts towards the damage rate, but not towards the win rate.
            let meta = self
                .player
                .meta()
                .as_object()
                .into_iter()
                .flatten()
                .map(|(name, _)| (name.clone(), json!(0)))
                .collect();
            let grade = Grade { reward: 0.0, ..self.graded(Value::Object(meta)) };
            return grade
                .because(format!("{}, so the game counts as not played.", ending.error()))
                .into();
        }
        self.player.leave(&ending);
        self.graded(self.player.meta()).into()
    }

    fn random_reply(&self, seed: u64) -> Option<Reply> {
        let game = &self.player.game;
        Some(Reply::saying(replies::written(
            Player::Random.choose(game, &mut fastrand::Rng::with_seed(seed)),
            game,
        )))
    }

    fn transcript(&self) -> &[Message] {
        &self.player.transcript
    }
}

impl Seat {
    pub fn new(game: Game, seat: usize, texts: Texts) -> Self {
        let conversations = [(); 2].map(|()| Turn::of_texts([""; 0]));
        let (reports, transcript, failures) = Default::default();
        Seat {
            game,
            seat,
            texts,
            reports,
            conversations,
            transcript,
            failures,
            num_failed_tries: 0,
            forfeit: None,
        }
    }

    pub fn conversation(&self) -> &Turn {
        &self.conversations[usize::from(self.game.is_guessing())]
    }

    /// Upstream's quirk: every call repeats the rules, and a retry says nothing of what was wrong.
    pub fn ask(&mut self) -> Value {
        let (facts, phase) = (
            self.reports.facts(&self.game),
            if self.game.is_guessing() { "guess" } else { "action" },
        );
        let texts: Vec<_> = facts
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, fact)| (name.as_str(), fact.to_string().replace("slots", "targets")))
            .collect();
        let values: Vec<_> = texts.iter().map(|(name, text)| (*name, text.as_str())).collect();
        let call = [
            Message::User(self.texts.get(&format!("{phase}.rules")).to_owned()),
            Message::Example(self.texts.get("acknowledgement").to_owned()),
            Message::User(self.texts.fill(&format!("{phase}.facts"), &values)),
        ];
        let messages = &mut self.conversations[usize::from(self.game.is_guessing())].messages;
        self.transcript.extend_from_slice(&call[if messages.is_empty() { 0 } else { 2 }..]);
        messages.extend(call);
        facts
    }

    pub fn hear(&mut self, reply: Reply) {
        self.transcript.push(Message::Assistant(reply.clone()));
        let conversation = &mut self.conversations[usize::from(self.game.is_guessing())];
        match replies::read(reply.whole_text(), &self.game) {
            // Upstream's quirk: this forfeit counts as completed, like that of five refused tries.
            _ if reply.text.is_empty() => {
                self.give_up("completed", "An empty reply forfeited the game.")
            }
            Ok(chosen) => {
                conversation.hear(&reply);
                self.num_failed_tries += self.failures.len();
                self.play(chosen);
            }
            Err(failure) => {
                conversation.messages.pop();
                self.failures.push(failure);
                match self.failures.iter().max() {
                    _ if self.failures.len() < TRIES => {}
                    _ if self.game.is_guessing() => self.play(Move::Pass),
                    Some(Failure::Invalid) => self.give_up("agent invalid action", "Five tries in a row gave no legal action."),
                    Some(Failure::Malformed) => self.give_up("agent validation failed", "Five tries in a row gave no JSON that could be read."),
                    Some(Failure::Refused) | None => self.give_up("completed", "Five tries in a row asked for the skill of `eel` or `sunfish`, which is never granted."),
                }
            }
        }
    }

    /// No more replies will come.
    pub fn leave(&mut self, ending: &Ending) {
        if self.game.is_guessing() {
            self.play(Move::Pass);
        }
        let status =
            if ending.is_context_limit() { "agent context limit" } else { "task limit reached" };
        self.give_up(status, &format!("The game was left unfinished. {}", ending.error()));
    }

    pub fn meta(&self) -> Value {
        let Seat { game, seat, .. } = self;
        json!({
            "full_play": u8::from(!game.is_forfeited || game.winner == Some(*seat)),
            // Upstream's quirk: it counts them for the first seat only.
            "try_times": if *seat == 0 { self.num_failed_tries } else { 0 },
            "takedown": 4 - living(&game.sides[1 - seat]).count(),
            "damage": game.damage_by(*seat),
            "win_round": u8::from(game.winner == Some(*seat)),
            "round_num": game.num_steps + 3,
            "test_times": 1,
        })
    }

    #[cfg(test)]
    pub fn status(&self) -> &str {
        self.forfeit.as_ref().map_or("completed", |it| it.0)
    }

    fn play(&mut self, chosen: Move) {
        if self.game.is_guessing() {
            self.reports.note_guess(chosen, &self.game);
        }
        self.failures.clear();
        self.game.play(if self.game.is_legal(chosen) { chosen } else { Move::Pass });
    }

    fn give_up(&mut self, status: &'static str, cause: &str) {
        self.forfeit = Some((status, cause.to_owned()));
        self.game.forfeit();
    }
}
