//! Players that need no model. They show what a score is worth.

use super::engine::{Game, KINDS, Move, hidden, living, strongest, weakest};
use super::opponents::{Chance, Opponent, Strategy};

/// A scripted player of the Card Game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Player {
    /// Makes any of the moves that a model can, each as likely as another.
    Random,
    /// Knows where each fish stands, and attacks sensibly.
    Informed,
}

/// Plays one game of the Card Game, and gives the player's score from 0 to 1.
pub fn play_scripted(player: Player, opponent: Strategy, moves_first: bool, seed: u64) -> f64 {
    let mut game = Game::new([KINDS; 2]);
    let mut opponent = Opponent::new(opponent);
    let mut chance = Chance::new(seed);
    let seat = usize::from(!moves_first);
    loop {
        opponent.play_until(seat, &mut game, &mut chance);
        if game.winner.is_some() {
            return game.score_of(seat);
        }
        game.play(player.choose(&game, &mut chance.dice));
        chance.wait();
    }
}

impl Player {
    pub(super) fn choose(self, game: &Game, dice: &mut fastrand::Rng) -> Move {
        let own = game.own();
        let enemy = game.enemy();
        if game.is_guessing() {
            let Some(target) = dice.choice(hidden(enemy).collect::<Vec<_>>()) else {
                return Move::Pass;
            };
            let kind = if self == Player::Informed {
                enemy[target].kind
            } else {
                KINDS[dice.usize(..KINDS.len())]
            };
            return Move::Guess { target, kind };
        }
        match (self, living(own).find(|at| own[*at].kind == "spray")) {
            (Player::Informed, Some(fish)) if living(enemy).count() >= 2 => Move::Area { fish },
            (Player::Informed, _) => {
                Move::Normal { fish: strongest(own, living(own)), target: weakest(enemy) }
            }
            (Player::Random, _) => {
                let mut moves = Vec::new();
                for fish in living(own) {
                    moves.extend(living(enemy).map(|target| Move::Normal { fish, target }));
                    let skills = (0..4)
                        .map(|target| Move::Infight { fish, target })
                        .chain([Move::Area { fish }]);
                    moves.extend(skills.filter(|it| !own[fish].deflects() && game.is_legal(*it)));
                }
                dice.choice(moves).unwrap_or(Move::Pass)
            }
        }
    }
}
