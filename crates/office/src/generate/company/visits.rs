//! The website: 1,000 visits over the past 90 days, and the daily metrics made from them.

use std::collections::BTreeMap;

use crate::generate::clock::{self, Day, YESTERDAY};
use crate::generate::dice::Dice;

pub const FIRST_DAY: Day = -90;
/// Where visits come from, each with its weight.
pub const SOURCES: [(&str, usize); 4] =
    [("direct", 5), ("social media", 3), ("referral", 1), ("search engine", 1)];
const NUM_VISITS: usize = 1000;

pub struct Visit {
    pub day: Day,
    visitor: usize,
    page_views: i32,
    seconds: i32,
    pub source: &'static str,
}

/// Something that is measured on each day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    Visits,
    SessionLength,
    Engagement,
}

/// Each day's value of each metric, as a numerator and a denominator, so that it compares exactly.
pub struct Traffic(BTreeMap<Day, [(i64, i64); 3]>);

impl Visit {
    fn is_engaged(&self) -> bool {
        self.seconds > 10 && self.page_views > 1
    }

    pub(super) fn cells(&self) -> [String; 6] {
        [
            clock::iso(self.day),
            format!("{:04}", self.visitor),
            self.page_views.to_string(),
            self.seconds.to_string(),
            self.source.to_owned(),
            if self.is_engaged() { "True" } else { "False" }.to_owned(),
        ]
    }
}

impl Metric {
    pub const ALL: [Metric; 3] = [Metric::Visits, Metric::SessionLength, Metric::Engagement];

    /// What a request calls it.
    pub fn phrase(self) -> &'static str {
        match self {
            Metric::Visits => "the number of website visits",
            Metric::SessionLength => "the average session length",
            Metric::Engagement => "the number of engaged users",
        }
    }

    /// What a title calls it.
    pub fn topic(self) -> &'static str {
        match self {
            Metric::Visits => "site traffic",
            Metric::SessionLength => "session length",
            Metric::Engagement => "engagement",
        }
    }

    /// What the chart tool calls it.
    pub fn plotted(self) -> &'static str {
        match self {
            Metric::Visits => "total_visits",
            Metric::SessionLength => "session_duration_seconds",
            Metric::Engagement => "user_engaged",
        }
    }
}

/// What the chart tool calls a traffic source.
pub fn plotted_source(source: &str) -> String {
    format!("visits_{}", source.replace(' ', "_"))
}

impl Traffic {
    pub fn of(visits: &[Visit]) -> Self {
        let mut days = BTreeMap::new();
        for visit in visits {
            let [count, length, engaged] =
                days.entry(visit.day).or_insert([(0, 1), (0, 0), (0, 1)]);
            count.0 += 1;
            *length = (length.0 + i64::from(visit.seconds), length.1 + 1);
            engaged.0 += i64::from(visit.is_engaged());
        }
        Traffic(days)
    }

    pub fn on(&self, day: Day, metric: Metric) -> Option<(i64, i64)> {
        Some(self.0.get(&day)?[metric as usize])
    }
}

pub fn draw(dice: &mut Dice) -> Option<Vec<Visit>> {
    let mut seen = std::collections::BTreeSet::new();
    let visit = |_| {
        let (day, visitor) = dice.retry(|dice| {
            let day = dice.within(FIRST_DAY..=YESTERDAY);
            let visitor = dice.below(10_000);
            seen.insert((day, visitor)).then_some((day, visitor))
        })?;
        // Exponentials with means of 5 pages and 20 seconds.
        let page_views = 1 + dice.streak(819);
        let seconds = dice.streak(951);
        Some(Visit { day, visitor, page_views, seconds, source: dice.weighted(&SOURCES) })
    };
    let visits: Vec<_> = (0..NUM_VISITS).map(visit).collect::<Option<_>>()?;
    (FIRST_DAY..=YESTERDAY)
        .all(|day| seen.range((day, 0)..(day + 1, 0)).count() >= 3)
        .then_some(visits)
}
