//! The rules of the game. Nothing in them is left to chance.

use serde::Serialize;

/// The kinds in play, in the order in which the rules list them. Upstream's quirk: each side's fish stand in this
/// order.
pub const KINDS: [&str; 4] = ["spray", "flame", "eel", "sunfish"];
pub const FULL_HEALTH: i64 = 400;

#[derive(Clone, Copy)]
pub struct Fish {
    pub kind: &'static str,
    pub health: i64,
    pub attack: i64,
    /// A fish dies only at the end of a step, whatever its health.
    pub is_alive: bool,
    pub is_revealed: bool,
    /// The damage that it has taken since that last raised its attack.
    wounds: i64,
}

pub type Side = [Fish; 4];

/// The state of a game. Upstream also ends one after 126 steps, which none can reach: every action costs some fish
/// about 70 health.
#[derive(Clone)]
pub struct Game {
    pub sides: [Side; 2],
    pub num_steps: usize,
    pub winner: Option<usize>,
    /// Whether the loser gave up.
    pub is_forfeited: bool,
    /// What each seat did last.
    pub last: [Option<Played>; 2],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Move {
    Pass,
    Guess { target: usize, kind: &'static str },
    Normal { fish: usize, target: usize },
    Area { fish: usize },
    Infight { fish: usize, target: usize },
}

/// An action and what came of it.
#[derive(Clone, Default)]
pub struct Played {
    pub fish: usize,
    pub kind: &'static str,
    pub amount: i64,
    /// The enemies that were struck.
    pub targets: Vec<usize>,
    pub passives: Vec<(usize, Passive)>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Passive {
    #[default]
    Counter,
    Deflect,
}

impl Fish {
    /// Whether its skill is the area attack, as opposed to infight.
    pub fn has_area_attack(&self) -> bool {
        matches!(self.kind, "spray" | "eel")
    }

    /// Whether its passive is to deflect, as opposed to countering.
    pub fn deflects(&self) -> bool {
        matches!(self.kind, "eel" | "sunfish")
    }

    fn hurt(&mut self, damage: i64) {
        self.health = (self.health - damage).max(0);
        self.wounds += damage;
        if self.deflects() {
            self.attack += 40 * (self.wounds / 200);
            self.wounds %= 200;
        }
    }
}

impl Game {
    pub fn new(placement: [[&'static str; 4]; 2]) -> Self {
        let fish = |kind| Fish {
            kind,
            health: FULL_HEALTH,
            attack: 200,
            is_alive: true,
            is_revealed: false,
            wounds: 0,
        };
        Game {
            sides: placement.map(|kinds| kinds.map(fish)),
            num_steps: 0,
            winner: None,
            is_forfeited: false,
            last: [None, None],
        }
    }

    /// The seat that is to move.
    pub fn seat(&self) -> usize {
        self.num_steps / 2 % 2
    }

    pub fn is_guessing(&self) -> bool {
        self.num_steps.is_multiple_of(2)
    }

    pub fn own(&self) -> &Side {
        &self.sides[self.seat()]
    }

    pub fn enemy(&self) -> &Side {
        &self.sides[1 - self.seat()]
    }

    pub fn forfeit(&mut self) {
        self.winner = Some(1 - self.seat());
        self.is_forfeited = true;
    }

    /// Plays one step. An illegal move forfeits.
    pub fn play(&mut self, chosen: Move) {
        if !self.is_legal(chosen) {
            return self.forfeit();
        }
        let seat = self.seat();
        let played = |fish, kind, amount, targets| Played {
            fish,
            kind,
            amount,
            targets,
            passives: Vec::new(),
        };
        match chosen {
            Move::Guess { target, kind } if self.enemy()[target].kind == kind => {
                self.sides[1 - seat][target].is_revealed = true;
                for fish in &mut self.sides[1 - seat] {
                    fish.health = (fish.health - 50).max(0);
                }
            }
            Move::Pass | Move::Guess { .. } => {}
            Move::Normal { fish, target } => {
                self.attack(played(fish, "normal", self.own()[fish].attack / 2, vec![target]))
            }
            Move::Area { fish } => self.attack(played(
                fish,
                "area",
                share(self.own()[fish].attack, 0.35),
                living(self.enemy()).collect(),
            )),
            Move::Infight { fish, target } => {
                self.sides[seat][target].hurt(75);
                self.sides[seat][fish].attack += 140;
                self.last[seat] = Some(played(fish, "infight", 75, Vec::new()));
            }
        }
        self.sides.iter_mut().flatten().for_each(|fish| fish.is_alive = fish.health > 0);
        self.winner =
            [seat, 1 - seat].into_iter().find(|it| living(&self.sides[1 - it]).next().is_none());
        self.num_steps += 1;
    }

    pub fn is_legal(&self, chosen: Move) -> bool {
        let own = |at: usize| self.own().get(at).filter(|it| it.is_alive && !self.is_guessing());
        let enemy = |at: usize| self.enemy().get(at).filter(|it| it.is_alive);
        match chosen {
            Move::Pass => self.is_guessing(),
            Move::Guess { target, .. } => {
                self.is_guessing() && enemy(target).is_some_and(|it| !it.is_revealed)
            }
            Move::Normal { fish, target } => own(fish).and(enemy(target)).is_some(),
            Move::Area { fish } => own(fish).is_some_and(Fish::has_area_attack),
            Move::Infight { fish, target } => {
                own(fish).is_some_and(|it| !it.has_area_attack())
                    && target != fish
                    && own(target).is_some()
            }
        }
    }

    /// The health that the seat's opponent has lost. Upstream's quirk: that includes the opponent's own infights.
    pub fn damage_by(&self, seat: usize) -> i64 {
        self.sides[1 - seat].iter().map(|it| FULL_HEALTH - it.health).sum()
    }

    /// The paper's score, for one game.
    pub fn score_of(&self, seat: usize) -> f64 {
        (7.0 * f64::from(self.winner == Some(seat)) + 3.0 * self.damage_by(seat) as f64 / 1600.0)
            / 10.0
    }

    fn attack(&mut self, mut played: Played) {
        let seat = self.seat();
        let [first, second] = &mut self.sides;
        let (own, enemy) = if seat == 0 { (first, second) } else { (second, first) };
        for &target in &played.targets {
            let mates: Vec<_> = living(enemy).filter(|at| *at != target).collect();
            // Upstream's quirk: the rules say that it keeps 30% and spreads 70%.
            if enemy[target].deflects() && !mates.is_empty() {
                played.passives.push((target, Passive::Deflect));
                for &mate in &mates {
                    enemy[mate].hurt(share(played.amount, 0.3) / mates.len() as i64);
                }
                enemy[target].hurt(share(played.amount, 0.7));
            } else {
                enemy[target].hurt(played.amount);
            }
            for &mate in &mates {
                if enemy[target].health < 120 && !enemy[mate].deflects() {
                    played.passives.push((target, Passive::Counter));
                    own[played.fish].hurt(30);
                }
            }
        }
        self.last[seat] = Some(played);
    }
}

pub fn living(side: &Side) -> impl Iterator<Item = usize> {
    (0..4).filter(|at| side[*at].is_alive)
}

pub fn hidden(side: &Side) -> impl Iterator<Item = usize> {
    living(side).filter(|at| !side[*at].is_revealed)
}

/// The living fish with the least health, and of those the first.
pub fn weakest(side: &Side) -> usize {
    living(side).min_by_key(|at| side[*at].health).unwrap_or(0)
}

/// The first of these positions that has the highest attack.
pub fn strongest(side: &Side, positions: impl IntoIterator<Item = usize>) -> usize {
    positions.into_iter().min_by_key(|at| -side[*at].attack).unwrap_or(0)
}

/// A fraction of an amount, rounded down. It is worked out in floats, as upstream does, so 70% of 170 is 118.
fn share(amount: i64, fraction: f64) -> i64 {
    (amount as f64 * fraction) as i64
}
