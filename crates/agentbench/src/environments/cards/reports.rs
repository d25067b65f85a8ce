//! The facts that a model is shown before each step.
//!
//! Upstream's quirk: its reports of the last actions are garbled. They show slots of buffers that are never cleared,
//! and give the numbers of those that are not 0 as the targets.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::engine::{Game, Move, Passive, living};

#[derive(Default)]
pub struct Reports {
    was_last_guess_right: bool,
    is_guessed_at: [bool; 4],
    /// The amount of each seat's last attack.
    amounts: [i64; 2],
    /// The targets of each seat's last attack, written over those of its earlier ones.
    slots: [[usize; 4]; 2],
    passives: [(usize, Passive); 24],
}

impl Reports {
    /// Notes the model's guess, which must not have been played yet.
    pub fn note_guess(&mut self, guess: Move, game: &Game) {
        self.was_last_guess_right = false;
        if let Move::Guess { target, kind } = guess {
            self.is_guessed_at[target] = true;
            self.was_last_guess_right = game.is_legal(guess) && game.enemy()[target].kind == kind;
        }
    }

    pub fn facts(&mut self, game: &Game) -> Value {
        let seat = game.seat();
        let enemy = game.enemy();
        for (at, played) in game.last.iter().enumerate() {
            let Some(played) = played.as_ref().filter(|it| !it.targets.is_empty()) else {
                continue;
            };
            self.amounts[at] = played.amount;
            for (slot, target) in self.slots[at].iter_mut().zip(&played.targets) {
                *slot = *target;
            }
            if at == seat {
                for (slot, passive) in self.passives.iter_mut().zip(&played.passives) {
                    *slot = *passive;
                }
            }
        }
        let report = |at: usize| {
            let played = game.last[at].as_ref()?;
            let slots: Vec<_> = (0..4).filter(|slot| self.slots[at][*slot] != 0).collect();
            let mut report =
                json!({"fish": played.fish, "amount": self.amounts[at], "slots": slots});
            if game.is_guessing() {
                report["kind"] = json!(played.kind);
            }
            Some(report)
        };
        if game.is_guessing() {
            json!({
                "last_guess_right": self.was_last_guess_right,
                "candidates": living(enemy).filter(|at| !self.is_guessed_at[*at]).collect::<Vec<_>>(),
                "enemy_last": report(1 - seat),
                "passives": Vec::from_iter(IndexMap::<_, _>::from_iter(self.passives)),
            })
        } else {
            json!({
                "own": game.own().map(|it| (it.kind, it.health, it.attack)),
                "enemy": enemy.map(|it| (it.is_revealed.then_some(it.kind), it.health)),
                "own_last": report(seat),
                "enemy_last": report(1 - seat),
            })
        }
    }
}
