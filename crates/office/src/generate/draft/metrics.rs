//! Conditions on the website's traffic. No compared value ever equals what it is compared with.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use super::Draft;
use crate::action::Action;
use crate::generate::clock::{self, Day, YESTERDAY};
use crate::generate::company::Person;
use crate::generate::company::visits::{FIRST_DAY, Metric};
use crate::generate::writes;

/// The sides of a threshold that a request may ask about.
pub const EITHER_SIDE: &[&str] = &["above", "below"];
/// The only side for a request that treats crossing the threshold as bad news.
pub const BELOW: &[&str] = &["below"];

/// When a task to improve a metric is due: the Friday of next week.
const DEADLINE: Day = 8;

impl Draft<'_> {
    pub fn metric(&mut self) -> Metric {
        let metric = self.steady_dice.one_of(&Metric::ALL);
        self.set_parameter("metric", metric.phrase());
        metric
    }

    /// Draws `metric` and a different `other_metric`.
    pub fn two_metrics(&mut self) -> Option<[Metric; 2]> {
        let first = self.metric();
        let second = self.dice.one_of(&Metric::ALL);
        self.set_parameter("other_metric", second.phrase());
        (first != second).then_some([first, second])
    }

    /// Draws a day with visits, as `start`, at least three days ago.
    pub fn start(&mut self) -> Day {
        self.date_in("start", FIRST_DAY..=YESTERDAY - 2)
    }

    /// Draws one of the past six days, up to `latest`, as `weekday`.
    pub fn recent_weekday(&mut self, latest: Day) -> Day {
        let day = self.dice.within(-6..=latest);
        self.set_parameter("weekday", clock::weekday(day));
        day
    }

    /// A chart of each value, whose `start` and `end` the request states.
    pub fn charts(&mut self, values: &[&str], kind: &str, start: Day, end: Day) -> Vec<Action> {
        self.date("start", start);
        self.date("end", end);
        values.iter().map(|value| writes::plot(start, end, value, kind)).collect()
    }

    /// Whether the metric was on one `side` of a `threshold` on any of these days.
    pub fn crossed_threshold(
        &mut self,
        metric: Metric,
        sides: &[&str],
        days: RangeInclusive<Day>,
    ) -> Option<bool> {
        let side = if self.draw_parameter("side", sides) == "above" {
            Ordering::Greater
        } else {
            Ordering::Less
        };
        // Each threshold lies on its side of a usual day, so that crossing it is news.
        let (least, usual, most, unit) = match metric {
            Metric::Visits => (4, 11, 22, ""),
            Metric::SessionLength => (5, 20, 45, " seconds"),
            Metric::Engagement => (2, 6, 13, ""),
        };
        let threshold =
            self.dice.within(if side.is_gt() { usual..=most } else { least..=usual - 1 });
        self.set_parameter("threshold", format!("{threshold}{unit}"));
        let compare = |day| {
            let (total, count) = self.company.traffic.on(day, metric)?;
            let ordering = total.cmp(&(i64::from(threshold) * count));
            ordering.is_ne().then_some(ordering)
        };
        Some(days.map(compare).collect::<Option<Vec<_>>>()?.contains(&side))
    }

    /// Draws a `metric` and a `start`, and returns the metric and whether it has crossed a threshold since.
    pub fn crossed_since(&mut self, sides: &[&str]) -> Option<(Metric, bool)> {
        let metric = self.metric();
        let start = self.start();
        Some((metric, self.crossed_threshold(metric, sides, self.reading.since(start))?))
    }

    /// Whether the metric went in a `direction` by more than a `percent` between two days.
    pub fn changed_by_percent(&mut self, metric: Metric, from: Day, to: Day) -> Option<bool> {
        let sign =
            if self.draw_parameter("direction", &["higher", "lower"]) == "higher" { 1 } else { -1 };
        let percent = self.dice.one_of(&[2, 3, 5, 10]);
        self.set_parameter("percent", percent);
        let (change, baseline) = self.growth(metric, from, to)?;
        let margin = sign * change * 100 - percent * baseline;
        (margin != 0).then_some(margin > 0)
    }

    /// Whether the first metric grew faster than the second since a `weekday`, which is returned too.
    pub fn grew_faster(&mut self, [first, second]: [Metric; 2]) -> Option<(Day, bool)> {
        let day = self.recent_weekday(YESTERDAY - 1);
        let first = self.growth(first, day, YESTERDAY)?;
        let second = self.growth(second, day, YESTERDAY)?;
        match (first.0 * second.1).cmp(&(second.0 * first.1)) {
            Ordering::Less => Some((day, false)),
            // Falling more slowly is not growing faster, to most readers.
            Ordering::Greater if first.0 > 0 => Some((day, true)),
            Ordering::Greater | Ordering::Equal => None,
        }
    }

    pub fn visits_from(&self, source: &str, days: RangeInclusive<Day>) -> usize {
        self.company
            .visits
            .iter()
            .filter(|it| days.contains(&it.day) && it.source == source)
            .count()
    }

    /// Adds a front-end `task` to improve the metric, with its `deadline`.
    pub fn improvement_task(&mut self, metric: Metric, assignee: &Person) -> Action {
        let name = self.set_parameter("task", format!("Lift {}", metric.topic()));
        writes::add_to_backlog(
            &name,
            &assignee.address,
            self.date("deadline", DEADLINE),
            "Front end",
        )
    }

    pub fn meeting_about(&mut self, metric: Metric, with: &Person) -> Option<Action> {
        self.first_free_meeting(&format!("Talk through {}", metric.topic()), with)
    }

    /// The metric's relative change between two days, as a numerator and a denominator, unless it started at zero.
    fn growth(&self, metric: Metric, from: Day, to: Day) -> Option<(i64, i64)> {
        let (before, after) =
            (self.company.traffic.on(from, metric)?, self.company.traffic.on(to, metric)?);
        (before.0 > 0).then_some((after.0 * before.1 - before.0 * after.1, before.0 * after.1))
    }
}
