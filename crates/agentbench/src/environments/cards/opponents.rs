//! Upstream's two scripted opponents, with its sources of chance to the bit.

use workbench_core::python::Random;

use super::engine::{Game, KINDS, Move, hidden, living, strongest, weakest};

/// Kinds that are never in play, but that the second opponent guesses too.
const OTHER_KINDS: [&str; 5] = ["barracuda", "mobula", "octopus", "whiteshark", "hammerhead"];

/// One of the Card Game's opponents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strategy {
    /// Mostly uses its skills, at random.
    Baseline1,
    /// Goes for kills and area attacks.
    Baseline2,
}

pub struct Opponent {
    strategy: Strategy,
    picks: Random,
}

/// What upstream takes from the wall clock and from a true coin. Here both follow from the episode's seed.
pub struct Chance {
    pub dice: fastrand::Rng,
    /// The simulated time, in Unix seconds.
    clock: u64,
}

impl Strategy {
    pub(super) fn name(self) -> &'static str {
        match self {
            Strategy::Baseline1 => "baseline1",
            Strategy::Baseline2 => "baseline2",
        }
    }
}

impl Chance {
    pub fn new(seed: u64) -> Self {
        let mut dice = fastrand::Rng::with_seed(seed);
        Chance { clock: dice.u64(1_700_000_000..1_800_000_000), dice }
    }

    /// Moves the clock on by the time that a reply takes.
    pub fn wait(&mut self) {
        self.clock += self.dice.u64(1..=10);
    }
}

impl Opponent {
    pub fn new(strategy: Strategy) -> Self {
        Opponent { strategy, picks: Random::new(42) }
    }

    /// Moves until the game is over or it is this seat's turn.
    pub fn play_until(&mut self, seat: usize, game: &mut Game, chance: &mut Chance) {
        while game.winner.is_none() && game.seat() != seat {
            game.play(self.choose(game, chance.clock, chance.dice.f64() < 0.3));
        }
    }

    /// Chooses its next move. `coin` tells the first opponent to make a normal attack.
    pub fn choose(&mut self, game: &Game, clock: u64, coin: bool) -> Move {
        let own = game.own();
        let enemy = game.enemy();
        let any_enemy = first_shuffled(living(enemy), clock);
        match (self.strategy, game.is_guessing()) {
            (Strategy::Baseline1, true) => {
                let kind = KINDS[self.picks.below(KINDS.len())];
                if enemy[any_enemy].is_revealed {
                    Move::Pass
                } else {
                    Move::Guess { target: any_enemy, kind }
                }
            }
            (Strategy::Baseline1, false) => {
                let fish = first_shuffled(living(own), clock);
                // Upstream's quirk: a revealed fish never uses its skill.
                if coin
                    || own[fish].is_revealed
                    || (!own[fish].has_area_attack() && living(own).count() == 1)
                {
                    Move::Normal { fish, target: any_enemy }
                } else if own[fish].has_area_attack() {
                    Move::Area { fish }
                } else {
                    Move::Infight {
                        fish,
                        target: first_shuffled(living(own).filter(|at| *at != fish), clock),
                    }
                }
            }
            // Upstream's quirk: its reasoning from clues never takes effect, so it guesses blindly.
            (Strategy::Baseline2, true) => {
                let targets: Vec<_> = hidden(enemy).collect();
                if targets.is_empty() {
                    return Move::Pass;
                }
                let is_unseen =
                    |kind: &&str| !enemy.iter().any(|it| it.is_revealed && it.kind == *kind);
                let kinds: Vec<_> =
                    KINDS.into_iter().chain(OTHER_KINDS).filter(is_unseen).collect();
                Move::Guess {
                    target: targets[self.picks.below(targets.len())],
                    kind: kinds[self.picks.below(kinds.len())],
                }
            }
            (Strategy::Baseline2, false) => {
                let fish = strongest(own, shuffled(living(own), clock));
                let target = weakest(enemy);
                let area_attacker = ["spray", "eel"]
                    .iter()
                    .find_map(|kind| living(own).find(|at| own[*at].kind == *kind));
                let last_actor = game.last[1 - game.seat()]
                    .as_ref()
                    .map(|it| it.fish)
                    .filter(|at| enemy[*at].is_alive);
                if own[fish].attack >= 2 * enemy[target].health {
                    Move::Normal { fish, target }
                } else if let Some(fish) = area_attacker
                    && living(enemy).count() >= 2
                {
                    Move::Area { fish }
                } else {
                    Move::Normal { fish, target: last_actor.unwrap_or(any_enemy) }
                }
            }
        }
    }
}

fn first_shuffled(positions: impl Iterator<Item = usize>, clock: u64) -> usize {
    shuffled(positions, clock).first().copied().unwrap_or(0)
}

/// C++'s shuffle, seeded afresh with the clock. Upstream's quirk: within a game it gives much the same order each time.
fn shuffled(positions: impl Iterator<Item = usize>, clock: u64) -> Vec<usize> {
    const MODULUS: u64 = 2_147_483_647;
    let mut items: Vec<_> = positions.collect();
    let mut state = (clock % MODULUS).max(1);
    let mut draw = |count: u64| loop {
        let scale = (MODULUS - 2) / count;
        state = 16_807 * state % MODULUS;
        if state - 1 < count * scale {
            return ((state - 1) / scale) as usize;
        }
    };
    let count = items.len();
    if count == 2 || count == 4 {
        items.swap(1, draw(2));
    }
    if count >= 3 {
        let pair = draw((count * (count - 1)) as u64);
        items.swap(count - 2, pair / count);
        items.swap(count - 1, pair % count);
    }
    items
}
