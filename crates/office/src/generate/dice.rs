//! Seeded randomness.
//!
//! This is SplitMix64 in integers alone. A library's sampling can change between versions, and a
//! seed must give the same suite everywhere and always.

use std::ops::RangeInclusive;

/// How often a draw is tried before giving up. It is far more than any draw needs that can succeed at all.
const MAX_DRAWS: usize = 20_000;

/// A seeded source of random numbers. Any change to the order of its rolls changes every suite.
#[derive(Clone, Debug)]
pub struct Dice(u64);

impl Dice {
    pub fn new(seed: u64) -> Self {
        // Mixed first, or some seeds would give one another's sequence shifted by a step.
        Dice(Dice(seed).next())
    }

    /// Derives separate dice from a name without rolling these, so that a change to one template moves no other.
    pub fn for_purpose(&self, name: &str) -> Dice {
        name.bytes().fold(self.clone(), |dice, byte| Dice::new(dice.0 ^ u64::from(byte)))
    }

    /// Rolls once to seed separate dice.
    pub fn fork(&mut self) -> Dice {
        Dice::new(self.next())
    }

    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.next()) * count as u128) >> 64) as usize
    }

    pub fn within(&mut self, range: RangeInclusive<i32>) -> i32 {
        range.start() + self.below(range.clone().count()) as i32
    }

    pub fn chance(&mut self, in_a_thousand: usize) -> bool {
        self.below(1000) < in_a_thousand
    }

    /// Picks one item of a list, which must not be empty.
    pub fn one_of<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// Picks one item, or returns `None` without rolling if there is none.
    pub fn pick<T>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let mut items: Vec<T> = items.into_iter().collect();
        if items.is_empty() {
            return None;
        }
        let at = self.below(items.len());
        Some(items.swap_remove(at))
    }

    /// Picks one item of a list that is not empty, in proportion to the weights.
    pub fn weighted<T: Copy>(&mut self, items: &[(T, usize)]) -> T {
        let mut rest = self.below(items.iter().map(|(_, weight)| weight).sum());
        for &(item, weight) in items {
            if rest < weight {
                return item;
            }
            rest -= weight;
        }
        items[0].0
    }

    /// How many times in a row a chance comes up: an exponential, rounded down.
    pub fn streak(&mut self, in_a_thousand: usize) -> i32 {
        (0..MAX_DRAWS).take_while(|_| self.chance(in_a_thousand)).count() as i32
    }

    pub fn shuffled<T>(&mut self, items: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut items: Vec<T> = items.into_iter().collect();
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
        items
    }

    /// Draws again until `draw` gives something, or gives up.
    pub fn retry<T>(&mut self, mut draw: impl FnMut(&mut Dice) -> Option<T>) -> Option<T> {
        (0..MAX_DRAWS).find_map(|_| draw(self))
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }
}
