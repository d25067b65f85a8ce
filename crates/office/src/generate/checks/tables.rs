//! The sizes, orders and traps of the tables.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::generate::clock::{is_workday, read_day, read_time};
use crate::sandbox::{Sandbox, Table};

pub type Rows<'a> = Vec<Vec<&'a str>>;

pub fn rows(sandbox: &Sandbox, table: Table) -> Rows<'_> {
    sandbox
        .rows(table)
        .iter()
        .map(|row| row.iter().map(|it| it.as_deref().unwrap_or_default()).collect())
        .collect()
}

pub fn day(text: &str) -> i32 {
    read_day(text).unwrap()
}

/// When an event starts and ends, in minutes from now.
pub fn span(start: &str, length: &str) -> std::ops::Range<i32> {
    let start = day(start) * 1440 + read_time(start).unwrap();
    start..start + length.parse::<i32>().unwrap()
}

pub fn tally<K: Ord>(keys: impl IntoIterator<Item = K>) -> BTreeMap<K, usize> {
    let mut counts = BTreeMap::new();
    keys.into_iter().for_each(|key| *counts.entry(key).or_default() += 1);
    counts
}

/// Checks how many distinct keys there are (`number`), and how often each occurs (`size`).
#[track_caller]
fn check_groups<K: Ord>(
    keys: impl IntoIterator<Item = K>,
    number: RangeInclusive<usize>,
    size: RangeInclusive<usize>,
) {
    let counts: Vec<_> = tally(keys).into_values().collect();
    assert!(
        number.contains(&counts.len()) && counts.iter().all(|it| size.contains(it)),
        "{counts:?}"
    );
}

#[track_caller]
fn check_ids(rows: &Rows<'_>, count: usize) {
    let ids: Vec<_> = tally(rows.iter().map(|row| row[0])).into_keys().collect();
    assert_eq!(ids, (0..count).map(|id| format!("{id:08}")).collect::<Vec<_>>());
    assert_eq!(rows.len(), count);
}

pub fn check(sandbox: &Sandbox) {
    let staff = rows(sandbox, Table::Directory).concat();
    let events = rows(sandbox, Table::CalendarEvents);
    assert_eq!(staff.len(), 20);
    for name in staff.iter().map(|it| it.split('.').next().unwrap()) {
        assert_eq!(staff.iter().filter(|it| it.contains(name)).count(), 1, "{name}");
        assert!(events.iter().all(|event| !event[1].to_lowercase().contains(name)), "{name}");
    }
    check_calendar(&events);
    check_mail(&rows(sandbox, Table::Emails));
    check_projects(&rows(sandbox, Table::ProjectTasks), &staff[..15]);
    check_customers(&rows(sandbox, Table::Customers), &staff[15..]);
    check_visits(&rows(sandbox, Table::Visits));
}

fn check_calendar(events: &Rows<'_>) {
    check_ids(events, 300);
    check_groups(events.iter().map(|it| it[2]), 20..=20, 8..=24);
    check_groups(events.iter().map(|it| (day(it[3]), it[1])), 300..=300, 1..=1);
    check_groups(events.iter().map(|it| day(it[3])).filter(|day| *day != 1), 1..=143, 1..=5);
    let names = tally(events.iter().map(|it| it[1].to_lowercase()));
    assert!(
        names.keys().all(|name| names.keys().filter(|it| it.contains(name.as_str())).count() == 1)
    );
    assert!(events.iter().all(|it| is_workday(day(it[3])) && (-121..=21).contains(&day(it[3]))));
    assert!(events.iter().all(|it| (540..=930).contains(&read_time(it[3]).unwrap())));

    let spans: Vec<_> = events.iter().map(|it| span(it[3], it[4])).collect();
    assert!(spans.windows(2).all(|pair| pair[0].end <= pair[1].start));
    let tomorrow: Vec<_> = spans.iter().filter(|it| it.start.div_euclid(1440) == 1).collect();
    let first_gap =
        tomorrow.windows(2).map(|pair| pair[1].start - pair[0].end).find(|gap| *gap > 0);
    assert_eq!((tomorrow.len(), tomorrow[0].start, first_gap), (6, 1440 + 540, Some(30)));
}

fn check_mail(mails: &Rows<'_>) {
    check_ids(mails, 500);
    check_groups(mails.iter().map(|it| it[2]), 20..=20, 10..=44);
    check_groups(mails.iter().map(|it| it[3]), 80..=80, 1..=16);
    check_groups(mails.iter().map(|it| (day(it[4]), it[3])), 500..=500, 1..=1);
    check_groups(mails.iter().map(|it| (day(it[4]), it[2])), 1..=500, 1..=4);
    assert!(mails.windows(2).all(|pair| pair[0][4] < pair[1][4]));
    assert!(
        mails
            .iter()
            .all(|it| (-60..0).contains(&day(it[4])) && it[1] == "inbox" && !it[5].contains('\n'))
    );
}

fn check_projects(tasks: &Rows<'_>, staff: &[&str]) {
    check_ids(tasks, 300);
    check_groups(tasks.iter().map(|it| it[5]), 3..=3, 100..=100);
    check_groups(tasks.iter().map(|it| (it[2], it[5])), 15..=15, 16..=23);
    check_groups(tasks.iter().map(|it| (it[1], it[2])), 300..=300, 1..=1);
    assert!(
        tasks.is_sorted_by_key(|it| it[4])
            && tasks.iter().all(|it| (-3..=13).contains(&day(it[4])))
    );
    for (at, person) in staff.iter().enumerate() {
        let past_due: Vec<_> =
            tasks.iter().filter(|it| it[2] == *person && day(it[4]) < 0).collect();
        let num_overdue = past_due.iter().filter(|it| it[3] != "Completed").count();
        assert!(
            !past_due.is_empty()
                && if at < 6 { num_overdue == 0 } else { (1..=6).contains(&num_overdue) }
        );
    }
    let sorted = |counts: BTreeMap<&str, usize>| tally(counts.into_values());
    let finished = tasks.iter().filter(|it| (it[3], it[5]) == ("Completed", "Front end"));
    assert_eq!(sorted(tally(tasks.iter().map(|it| it[2]))).pop_first().unwrap().1, 1);
    assert_eq!(sorted(tally(finished.map(|it| it[2]))).pop_last().unwrap().1, 1);
}

fn check_customers(customers: &Rows<'_>, owners: &[&str]) {
    check_ids(customers, 200);
    check_groups(customers.iter().map(|it| it[2]), 200..=200, 1..=1);
    check_groups(customers.iter().filter(|it| it[7] == "Lead").map(|it| it[1]), 5..=5, 6..=11);
    check_groups(customers.iter().map(|it| (it[1], it[6], it[7])), 1..=125, 1..=5);
    assert!(customers.iter().rev().is_sorted_by_key(|it| it[5]));
    for it in customers {
        assert!(owners.contains(&it[1]) && (-60..0).contains(&day(it[5])));
        assert!((7..=30).contains(&(day(it[8]) - day(it[5]))));
        assert!(
            it[9]
                .split(' ')
                .filter(|word| word.starts_with("20"))
                .all(|date| day(date) <= day(it[5]))
        );
    }
    assert!(
        customers.iter().any(|it| customers
            .iter()
            .any(|other| other[2] != it[2] && other[2].starts_with(it[2])))
    );
}

fn check_visits(visits: &Rows<'_>) {
    check_groups(visits.iter().map(|it| (it[0], it[1])), 1000..=1000, 1..=1);
    assert!(tally(visits.iter().map(|it| day(it[0]))).into_keys().eq(-90..0));
    let number = |text: &str| text.parse::<u32>().unwrap();
    assert!(visits.iter().all(|it| (it[5] == "True") == (number(it[3]) > 10 && number(it[2]) > 1)));
}
