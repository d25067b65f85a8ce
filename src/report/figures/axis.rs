//! Axes that hold every value that they are given.

use jiff::civil::Date;

pub struct Axis {
    pub title: String,
    pub low: f64,
    pub high: f64,
    pub ticks: Vec<(f64, String)>,
    /// Whether its ticks name things, and so have no grid lines.
    pub is_categorical: bool,
    /// Whether each of those names is highlighted. Empty if none is.
    highlights: Vec<bool>,
}

impl Axis {
    /// Shares from 0 to `high` or a round one above it, shown as percentages.
    pub fn percent(title: &str, high: f64) -> Axis {
        let mut axis = Axis::count(title, (high * 100.0).min(100.0));
        for (value, text) in &mut axis.ticks {
            *value /= 100.0;
            text.push('%');
        }
        Axis { high: axis.high / 100.0, ..axis }
    }

    /// Whole numbers from 0 to a round one.
    pub fn count(title: &str, high: f64) -> Axis {
        let step = round_step(high);
        let num_steps = (high / step).ceil().max(1.0);
        let ticks =
            (0..=num_steps as u32).map(|at| f64::from(at) * step).map(|it| (it, it.to_string()));
        Axis::new(title, 0.0, num_steps * step, ticks)
    }

    /// Any numbers, between round ones that take in zero too.
    pub fn numbers(title: &str, values: &[f64]) -> Axis {
        let (least, most) = extent(values);
        let least = least.min(0.0);
        let most = most.max(1.0);
        let step = round_step(most - least);
        let first = (least / step).floor() as i32;
        let last = (most / step).ceil() as i32;
        let text = |it: f64| if it.abs() < 1e6 { it.to_string() } else { format!("{it:.1e}") };
        let ticks = (first..=last).map(|at| f64::from(at) * step).map(|it| (it, text(it)));
        Axis::new(title, f64::from(first) * step, f64::from(last) * step, ticks)
    }

    /// An axis of dates, for values made by [`years`].
    pub fn dates(title: &str, values: &[f64]) -> Axis {
        let (first, last) = extent(values);
        let low = (first - 0.05).floor();
        let step = round_step(last - first) as usize;
        let high = last + 0.15 * (last - low).max(1.0);
        let tick = |year: i32| (f64::from(year), year.to_string());
        Axis::new(title, low, high, (low as i32..=high as i32).step_by(step).map(tick))
    }

    /// A logarithmic axis, whose values are the base-10 logarithms of amounts in dollars.
    pub fn dollars(title: &str, values: &[f64]) -> Axis {
        let (least, most) = extent(values);
        let low = (least - 0.05).floor();
        let high = (most + 0.3).max(least.ceil());
        let tick = |power: i32| {
            let places = usize::try_from(-power).unwrap_or(0);
            (f64::from(power), format!("${:.places$}", 10_f64.powi(power)))
        };
        let powers = (low as i32..=high.floor() as i32).step_by(round_step(high - low) as usize);
        Axis::new(title, low, high, powers.map(tick))
    }

    /// An axis of names, in which the nth stands at n.
    pub fn categories(title: &str, names: impl IntoIterator<Item = String>) -> Axis {
        let ticks: Vec<_> = (0..).map(f64::from).zip(names).collect();
        Axis { is_categorical: true, ..Axis::new(title, -0.5, ticks.len() as f64 - 0.5, ticks) }
    }

    /// An axis of names that runs from the top down.
    pub fn rows(names: impl IntoIterator<Item = String>) -> Axis {
        let axis = Axis::categories("", names);
        Axis { low: axis.high, high: axis.low, ..axis }
    }

    /// Starts the axis at its last tick that is not above `least`, if another follows.
    pub fn starting_at(mut self, least: f64) -> Axis {
        let num_below = self.ticks.iter().filter(|tick| tick.0 <= least).count();
        self.ticks.drain(..num_below.min(self.ticks.len() - 1).saturating_sub(1));
        Axis { low: self.ticks[0].0, ..self }
    }

    /// Adds a share of its length at each end, as room for markers and labels.
    pub fn padded(self, share: f64) -> Axis {
        let room = (self.high - self.low) * share;
        Axis { low: self.low - room, high: self.high + room, ..self }
    }

    /// Says of each name whether it is highlighted.
    pub fn highlighting(self, highlights: impl IntoIterator<Item = bool>) -> Axis {
        Axis { highlights: highlights.into_iter().collect(), ..self }
    }

    pub fn is_highlighted(&self, tick: usize) -> bool {
        self.highlights.get(tick) == Some(&true)
    }

    /// How far along the axis a value lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        (value - self.low) / (self.high - self.low)
    }

    fn new(
        title: &str,
        low: f64,
        high: f64,
        ticks: impl IntoIterator<Item = (f64, String)>,
    ) -> Axis {
        Axis {
            title: title.to_owned(),
            low,
            high,
            ticks: ticks.into_iter().collect(),
            is_categorical: false,
            highlights: Vec::new(),
        }
    }
}

/// A date as a year with a fraction.
pub fn years(date: Date) -> f64 {
    f64::from(date.year()) + f64::from(date.day_of_year() - 1) / f64::from(date.days_in_year())
}

/// The least and the greatest value.
pub fn extent(values: &[f64]) -> (f64, f64) {
    values.iter().fold((f64::MAX, f64::MIN), |(low, high), it| (low.min(*it), high.max(*it)))
}

/// The least of 1, 2, 5, 10 and so on that covers the span in six steps.
fn round_step(span: f64) -> f64 {
    let mut steps = (0..18).flat_map(|power| [1.0, 2.0, 5.0].map(|it| it * 10_f64.powi(power)));
    steps.find(|step| span / step <= 6.0).unwrap_or(span)
}
