//! Python's `random.Random`, draw for draw, since upstream's opponents and goals depend on its exact values.

use rand_mt::Mt;

pub struct Random(Mt);

impl Random {
    pub fn new(seed: u64) -> Self {
        let high = Some((seed >> 32) as u32).filter(|it| *it > 0);
        Random(Mt::new_with_key([seed as u32].into_iter().chain(high).collect::<Vec<_>>()))
    }

    /// An index under `count`, or 0 if that is 0.
    pub fn below(&mut self, count: usize) -> usize {
        let count = u32::try_from(count.max(1)).unwrap_or(u32::MAX);
        let draws = std::iter::repeat_with(|| self.0.next_u32() >> count.leading_zeros());
        draws.into_iter().find(|draw| *draw < count).unwrap_or(0) as usize
    }

    /// From 0 up to 1.
    pub fn fraction(&mut self) -> f64 {
        let (high, low) = (self.0.next_u32() >> 5, self.0.next_u32() >> 6);
        (f64::from(high) * 67_108_864.0 + f64::from(low)) / 9_007_199_254_740_992.0
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).rev().for_each(|last| items.swap(last, self.below(last + 1)));
    }
}
