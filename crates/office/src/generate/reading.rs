//! The fair ways to read a request. A task is kept only if they all give one answer.

use std::cell::Cell;
use std::ops::RangeInclusive;

use super::clock::{Day, LAST_WEEK, Minutes, THIS_MONDAY, TODAY, YESTERDAY};

/// One choice on each point. `Reading::default()` is the plainest.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    choices: u8,
    consulted: Cell<u8>,
}

/// A point on which two readers could differ.
#[derive(Clone, Copy)]
enum Point {
    OtherEdge,
    CalendarWeeks,
    CutOffAtEnd,
    UrgencyOverAllLists,
    WithoutNamedDay,
    ReviewIsFinished,
}

impl Reading {
    pub fn all() -> impl Iterator<Item = Reading> {
        (0..1 << 6).map(|choices| Reading { choices, consulted: Cell::new(0) })
    }

    /// The other readings that differ only on points that this one has been asked about.
    pub fn rivals(&self) -> impl Iterator<Item = Reading> {
        let (own, consulted) = (self.choices, self.consulted.get());
        Reading::all().filter(move |it| it.choices != own && (it.choices ^ own) & !consulted == 0)
    }

    pub fn past_days(&self, count: i32) -> RangeInclusive<Day> {
        -count + self.shift(Point::OtherEdge)..=YESTERDAY
    }

    /// Calendar weeks are either whole ones, or count the week that has begun.
    pub fn past_weeks(&self, count: i32) -> RangeInclusive<Day> {
        match (self.takes(Point::CalendarWeeks), self.takes(Point::OtherEdge)) {
            (false, _) => self.past_days(7 * count),
            (true, true) if count > 1 => THIS_MONDAY - 7 * (count - 1)..=YESTERDAY,
            (true, _) => THIS_MONDAY - 7 * count..=THIS_MONDAY - 1,
        }
    }

    /// From Monday, from Sunday, or the past seven days.
    pub fn last_week(&self) -> RangeInclusive<Day> {
        if self.takes(Point::CalendarWeeks) {
            let shift = self.shift(Point::OtherEdge);
            LAST_WEEK.start() - shift..=LAST_WEEK.end() - shift
        } else {
            self.past_days(7)
        }
    }

    pub fn next_days(&self, count: i32) -> RangeInclusive<Day> {
        TODAY + self.shift(Point::WithoutNamedDay)..=count - self.shift(Point::OtherEdge)
    }

    pub fn since(&self, day: Day) -> RangeInclusive<Day> {
        day + self.shift(Point::WithoutNamedDay)..=YESTERDAY
    }

    /// Whether a meeting is `before` the time, or else whether it is after it.
    pub fn is_on_side(&self, side: &str, time: Minutes, start: Minutes, end: Minutes) -> bool {
        let is_at_edge = self.takes(Point::OtherEdge) && start == time;
        match (side == "before", self.takes(Point::CutOffAtEnd)) {
            (true, false) => start < time || is_at_edge,
            (false, false) => start > time || is_at_edge,
            (true, true) => end <= time,
            (false, true) => end > time,
        }
    }

    /// Whether a task on this list competes to be the most urgent.
    pub fn can_be_most_urgent(&self, list: &str) -> bool {
        if self.takes(Point::UrgencyOverAllLists) { list != "Completed" } else { list == "Backlog" }
    }

    /// The recipe `standard-1` takes this for granted.
    pub fn counts_reviews_as_unfinished(&self) -> bool {
        !self.takes(Point::ReviewIsFinished)
    }

    fn shift(&self, point: Point) -> i32 {
        self.takes(point).into()
    }

    fn takes(&self, point: Point) -> bool {
        self.consulted.set(self.consulted.get() | 1 << point as u8);
        self.choices & 1 << point as u8 != 0
    }
}
