//! The fair ways to read a request. A task is kept only if they all give one answer.

use std::cell::Cell;
use std::ops::RangeInclusive;

use super::clock::{Day, LAST_WEEK, Minutes, THIS_MONDAY, TODAY, YESTERDAY};

/// One way to read a request: a choice on each ambiguity. `Reading::default()` is the plainest.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// One bit for each `Ambiguity`, set if the less plain choice is taken.
    choices: u8,
    /// One bit for each `Ambiguity` that has been asked about.
    consulted: Cell<u8>,
}

/// A point on which two readers could differ.
#[derive(Clone, Copy)]
enum Ambiguity {
    /// The boundary falls the other way: a span's edge moves by a day or a week, or a meeting that starts at the
    /// named time counts.
    OtherEdge,
    /// A week is a week of the calendar, and not any seven days.
    CalendarWeeks,
    /// A meeting is before or after a time by its end, and not by its start.
    CutOffAtEnd,
    /// The most urgent task is sought among all unfinished tasks, and not only in the backlog.
    UrgencyOverAllLists,
    /// A span leaves out the day from which it is counted.
    WithoutNamedDay,
    /// A task that is In Review counts as finished, and so is never overdue.
    ReviewIsFinished,
}

impl Reading {
    pub fn all() -> impl Iterator<Item = Reading> {
        (0..1 << 6).map(|choices| Reading { choices, consulted: Cell::new(0) })
    }

    /// The other readings that differ only on ambiguities that this one has been asked about.
    pub fn alternatives(&self) -> impl Iterator<Item = Reading> {
        let own = self.choices;
        let consulted = self.consulted.get();
        Reading::all().filter(move |it| it.choices != own && (it.choices ^ own) & !consulted == 0)
    }

    pub fn past_days(&self, count: i32) -> RangeInclusive<Day> {
        -count + self.shift(Ambiguity::OtherEdge)..=YESTERDAY
    }

    /// The days that "the past `count` weeks" means. Calendar weeks are either whole ones, or count the week that
    /// has begun.
    pub fn past_weeks(&self, count: i32) -> RangeInclusive<Day> {
        // Both ambiguities are consulted in every case, so that the alternatives cover both.
        let is_by_calendar = self.takes(Ambiguity::CalendarWeeks);
        let counts_this_week = self.takes(Ambiguity::OtherEdge);
        if !is_by_calendar {
            self.past_days(7 * count)
        } else if counts_this_week && count > 1 {
            THIS_MONDAY - 7 * (count - 1)..=YESTERDAY
        } else {
            THIS_MONDAY - 7 * count..=THIS_MONDAY - 1
        }
    }

    /// The days that "last week" means: the week from Monday, the week from Sunday, or the past seven days.
    pub fn last_week(&self) -> RangeInclusive<Day> {
        if self.takes(Ambiguity::CalendarWeeks) {
            let shift = self.shift(Ambiguity::OtherEdge);
            LAST_WEEK.start() - shift..=LAST_WEEK.end() - shift
        } else {
            self.past_days(7)
        }
    }

    pub fn next_days(&self, count: i32) -> RangeInclusive<Day> {
        TODAY + self.shift(Ambiguity::WithoutNamedDay)..=count - self.shift(Ambiguity::OtherEdge)
    }

    pub fn since(&self, day: Day) -> RangeInclusive<Day> {
        day + self.shift(Ambiguity::WithoutNamedDay)..=YESTERDAY
    }

    /// Whether a meeting from `start` to `end` is on this `side` of the time, which is "before" or "after".
    pub fn is_on_side(&self, side: &str, time: Minutes, start: Minutes, end: Minutes) -> bool {
        let is_at_edge = self.takes(Ambiguity::OtherEdge) && start == time;
        let is_before = side == "before";
        if self.takes(Ambiguity::CutOffAtEnd) {
            return if is_before { end <= time } else { end > time };
        }
        is_at_edge || if is_before { start < time } else { start > time }
    }

    /// Whether a task on this list competes to be the most urgent.
    pub fn can_be_most_urgent(&self, list: &str) -> bool {
        if self.takes(Ambiguity::UrgencyOverAllLists) {
            list != "Completed"
        } else {
            list == "Backlog"
        }
    }

    /// Whether a task that is In Review can be overdue. The recipe `standard-1` takes it for granted that it can.
    pub fn counts_reviews_as_unfinished(&self) -> bool {
        !self.takes(Ambiguity::ReviewIsFinished)
    }

    /// The number of days by which this ambiguity moves a boundary: one if it is taken, and otherwise none.
    fn shift(&self, ambiguity: Ambiguity) -> i32 {
        self.takes(ambiguity).into()
    }

    /// Whether the less plain choice is taken. It also notes that the ambiguity was consulted.
    fn takes(&self, ambiguity: Ambiguity) -> bool {
        self.consulted.set(self.consulted.get() | 1 << ambiguity as u8);
        self.choices & 1 << ambiguity as u8 != 0
    }
}
