//! Python's `random.Random`, draw for draw, since upstream's opponents and goals depend on its exact values.

use rand_mt::Mt;

pub struct Random(Mt);

impl Random {
    pub fn new(seed: u64) -> Self {
        // Python's key has as many 32-bit words as the seed needs.
        let mut key = vec![seed as u32];
        let high = (seed >> 32) as u32;
        if high > 0 {
            key.push(high);
        }
        Random(Mt::new_with_key(key))
    }

    /// An index under `count`, or 0 if that is 0.
    pub fn below(&mut self, count: usize) -> usize {
        let count = u32::try_from(count.max(1)).unwrap_or(u32::MAX);
        loop {
            let draw = self.0.next_u32() >> count.leading_zeros();
            if draw < count {
                return draw as usize;
            }
        }
    }

    /// A number from 0 up to 1, as `random()` gives it: 53 bits from two draws.
    pub fn fraction(&mut self) -> f64 {
        let high = self.0.next_u32() >> 5;
        let low = self.0.next_u32() >> 6;
        (f64::from(high) * 67_108_864.0 + f64::from(low)) / 9_007_199_254_740_992.0
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}
