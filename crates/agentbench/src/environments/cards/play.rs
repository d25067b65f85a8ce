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

/// One episode: a model's game against a scripted opponent.
pub struct Match {
    pairing: Pairing,
    opponent: Opponent,
    chance: Chance,
    pub(super) player: ModelPlayer,
}

/// The model's side of a game.
pub struct ModelPlayer {
    pub game: Game,
    seat: usize,
    texts: Texts,
    reports: Reports,
    /// The conversation about actions, and then the one about guesses.
    conversations: [Turn; 2],
    /// Both conversations in the order that things were said, with the rules only once.
    transcript: Vec<Message>,
    /// Why each try at the current step has failed.
    failures: Vec<Failure>,
    num_failed_tries: usize,
    /// The status and the cause, if the model has forfeited.
    forfeit: Option<(&'static str, String)>,
}

impl Match {
    pub fn new(pairing: Pairing, seed: u64, texts: Texts) -> Self {
        let mut chance = Chance::new(seed);
        let mut placement = [KINDS; 2];
        if pairing.is_shuffled {
            for kinds in &mut placement {
                chance.dice.shuffle(kinds);
            }
        }
        let player = ModelPlayer::new(Game::new(placement), pairing.seat, texts);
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
        let ModelPlayer { game, seat, .. } = &self.player;
        let opponent = self.pairing.opponent.name();
        let (status, forfeit) = self.player.forfeit.clone().unwrap_or(("completed", String::new()));
        let names = if *seat == 0 { ["ai", opponent] } else { [opponent, "ai"] };
        let is_won = game.winner == Some(*seat);
        let cause = format!(
            "It {} after {}, and took {} of the opponent's 1600 health. A win is worth 0.7, and all of that health 0.3. {forfeit}",
            if is_won { "won the game" } else { "lost the game" },
            workbench_core::counted(game.num_steps as u64, "step"),
            game.damage_by(*seat),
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
        self.player.take_reply(reply);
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

impl ModelPlayer {
    pub fn new(game: Game, seat: usize, texts: Texts) -> Self {
        let conversations = [(); 2].map(|()| Turn::of_texts([""; 0]));
        ModelPlayer {
            game,
            seat,
            texts,
            reports: Reports::default(),
            conversations,
            transcript: Vec::new(),
            failures: Vec::new(),
            num_failed_tries: 0,
            forfeit: None,
        }
    }

    pub fn conversation(&self) -> &Turn {
        &self.conversations[usize::from(self.game.is_guessing())]
    }

    /// Asks the model for its next move, and returns the facts that it is shown. Upstream's quirk: every call repeats
    /// the rules, and a retry says nothing of what was wrong.
    pub fn ask(&mut self) -> Value {
        let facts = self.reports.facts(&self.game);
        let phase = if self.game.is_guessing() { "guess" } else { "action" };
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

    /// Plays the move in a reply, or counts a failed try.
    pub fn take_reply(&mut self, reply: Reply) {
        self.transcript.push(Message::Assistant(reply.clone()));
        // Upstream's quirk: this forfeit counts as completed, like that of five refused tries.
        if reply.text.is_empty() {
            return self.give_up("completed", "An empty reply forfeited the game.");
        }
        let conversation = &mut self.conversations[usize::from(self.game.is_guessing())];
        match replies::read(reply.whole_text(), &self.game) {
            Ok(chosen) => {
                conversation.hear(&reply);
                self.num_failed_tries += self.failures.len();
                self.play(chosen);
            }
            Err(failure) => {
                conversation.messages.pop();
                self.failures.push(failure);
                if self.failures.len() >= TRIES {
                    self.run_out_of_tries();
                }
            }
        }
    }

    /// Passes if the step is a guess, and forfeits if it is an action.
    fn run_out_of_tries(&mut self) {
        if self.game.is_guessing() {
            return self.play(Move::Pass);
        }
        let (status, cause) = match self.failures.iter().max() {
            Some(Failure::Invalid) => {
                ("agent invalid action", "Five tries in a row gave no legal action.")
            }
            Some(Failure::Malformed) => {
                ("agent validation failed", "Five tries in a row gave no JSON that could be read.")
            }
            Some(Failure::Refused) | None => (
                "completed",
                "Five tries in a row asked for the skill of `eel` or `sunfish`, which is never granted.",
            ),
        };
        self.give_up(status, cause);
    }

    /// Forfeits the game, since no more replies will come.
    pub fn leave(&mut self, ending: &Ending) {
        if self.game.is_guessing() {
            self.play(Move::Pass);
        }
        let status =
            if ending.is_context_limit() { "agent context limit" } else { "task limit reached" };
        self.give_up(status, &format!("The game was left unfinished. {}", ending.error()));
    }

    /// The game's statistics, in the form of upstream's `meta`.
    pub fn meta(&self) -> Value {
        let ModelPlayer { game, seat, .. } = self;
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
