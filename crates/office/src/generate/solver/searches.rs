//! Searches that reach past the tools' caps, by narrowing the dates page after page.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde_json::Value;

use super::{Flaw, Solver};
use crate::action::Action;
use crate::generate::clock::{self, Day, Minutes, TODAY};

const PAGE_SIZE: usize = 5;
/// In an edited sandbox, a page may lead back to itself.
const MAX_PAGES: usize = 500;

/// A row that a search returned.
#[derive(Clone, PartialEq)]
pub struct Record(Value);

impl Record {
    pub fn id(&self) -> &str {
        self.0.as_object().and_then(|row| row.values().next()?.as_str()).unwrap_or_default()
    }

    pub fn text(&self, column: &str) -> &str {
        self.0[column].as_str().unwrap_or_default()
    }

    pub fn day(&self, column: &str) -> Option<Day> {
        clock::read_day(self.text(column))
    }

    pub fn start(&self) -> Option<Minutes> {
        clock::read_time(self.text("event_start"))
    }

    pub fn end(&self) -> Option<Minutes> {
        Some(self.start()? + self.text("duration").parse::<Minutes>().ok()?)
    }

    pub fn is_overdue(&self) -> bool {
        self.text("list_name") != "Completed" && self.day("due_date").is_some_and(|due| due < TODAY)
    }
}

impl Solver<'_> {
    /// Earliest first.
    pub fn events(&mut self, query: &str, days: RangeInclusive<Day>) -> Option<Vec<Record>> {
        let (mut from, to) =
            (clock::timestamp(*days.start(), 0), clock::timestamp(*days.end(), 23 * 60 + 59));
        let mut events = Vec::new();
        for _ in 0..MAX_PAGES {
            let page = self.search(
                "calendar.search_events",
                &[("query", query), ("time_min", &from), ("time_max", &to)],
            )?;
            events.extend(page.iter().cloned());
            let Some(last) = self.last_of_full(&page) else { return Some(events) };
            from = clock::timestamp(last.day("event_start")?, last.end()? + 1);
        }
        None
    }

    pub fn future_events(&mut self, query: &str) -> Option<Vec<Record>> {
        self.events(query, TODAY..=365)
    }

    /// Those with the request's `name`.
    pub fn future_events_with(&mut self) -> Option<Vec<Record>> {
        let address = self.address("name")?;
        self.future_events(&address)
    }

    pub fn events_on(&mut self, day: Day) -> Option<Vec<Record>> {
        self.events("", day..=day)
    }

    /// Newest first, with exactly this sender and subject where they are given.
    pub fn mails(
        &mut self,
        from: &str,
        subject: &str,
        days: RangeInclusive<Day>,
    ) -> Option<Vec<Record>> {
        self.some_mails(from, subject, days, usize::MAX)
    }

    /// Newest first, with these words anywhere.
    pub fn mails_with(&mut self, words: &str) -> Option<Vec<Record>> {
        self.page_back(
            "email.search_emails",
            &[("query", words)],
            ["date_max", "sent_datetime"],
            None,
            |_| false,
        )
    }

    pub fn newest_mail(&mut self, from: &str, subject: &str) -> Option<Record> {
        self.some_mails(from, subject, -365..=TODAY, 1)?.into_iter().next()
    }

    /// From the request's `name`.
    pub fn newest_from(&mut self, subject: &str) -> Option<Record> {
        let address = self.address("name")?;
        self.newest_mail(&address, subject)
    }

    /// A board has fewer tasks than the tool's cap, so one search is enough.
    pub fn tasks(&mut self, filters: &[(&str, &str)]) -> Option<Vec<Record>> {
        self.search("project_management.search_tasks", filters)
    }

    /// Those of the request's `name` on one list.
    pub fn tasks_on(&mut self, list: &str) -> Option<Vec<Record>> {
        let address = self.address("name")?;
        self.tasks(&[("assigned_to_email", &address), ("list_name", list)])
    }

    /// How many of the tasks found each address has.
    pub fn tasks_by_person(&mut self, filters: &[(&str, &str)]) -> Option<BTreeMap<String, usize>> {
        let mut counts = BTreeMap::new();
        for task in self.tasks(filters)? {
            *counts.entry(task.text("assigned_to_email").to_owned()).or_default() += 1;
        }
        Some(counts)
    }

    pub fn has_overdue_task(&mut self, address: &str) -> Option<bool> {
        Some(self.tasks(&[("assigned_to_email", address)])?.iter().any(Record::is_overdue))
    }

    pub fn customers(&mut self, filters: &[(&str, &str)]) -> Option<Vec<Record>> {
        let tool = "customer_relationship_manager.search_customers";
        self.page_back(tool, filters, ["last_contact_date_max", "last_contact_date"], None, |_| {
            false
        })
    }

    /// The request's `customer`, and not one whose name merely contains it.
    pub fn customer(&mut self) -> Option<Record> {
        let name = self.text("customer")?;
        self.customers(&[("customer_name", name)])?
            .into_iter()
            .find(|it| it.text("customer_name") == name)
    }

    fn some_mails(
        &mut self,
        from: &str,
        subject: &str,
        days: RangeInclusive<Day>,
        enough: usize,
    ) -> Option<Vec<Record>> {
        let is_wanted = |mail: &Record| {
            [("sender/recipient", from), ("subject", subject)]
                .iter()
                .all(|(column, it)| it.is_empty() || mail.text(column) == *it)
        };
        let (query, first) = (format!("{from} {subject}"), clock::iso(*days.start()));
        let filters = [("query", query.trim()), ("date_min", &first)];
        let has_enough =
            |mails: &[Record]| mails.iter().filter(|it| is_wanted(it)).count() >= enough;
        let found = self.page_back(
            "email.search_emails",
            &filters,
            ["date_max", "sent_datetime"],
            Some(*days.end()),
            has_enough,
        )?;
        Some(found.into_iter().filter(is_wanted).collect())
    }

    /// Pages through results that come newest first, by lowering a bound to the last one's date.
    fn page_back(
        &mut self,
        tool: &str,
        filters: &[(&str, &str)],
        [bound, column]: [&str; 2],
        mut latest: Option<Day>,
        has_enough: impl Fn(&[Record]) -> bool,
    ) -> Option<Vec<Record>> {
        let mut found: Vec<Record> = Vec::new();
        for _ in 0..MAX_PAGES {
            let date = latest.map(clock::iso).unwrap_or_default();
            let page = self.search(tool, &[filters, &[(bound, &date)]].concat())?;
            let new: Vec<_> = page.iter().filter(|it| !found.contains(it)).cloned().collect();
            found.extend(new);
            let Some(last) = self.last_of_full(&page).filter(|_| !has_enough(&found)) else {
                return Some(found);
            };
            // The last day may go on past the page, so it is asked for again, unless it filled one.
            let day = last.day(column)?;
            latest = Some(if latest == Some(day) { day - 1 } else { day });
        }
        None
    }

    fn last_of_full<'p>(&self, page: &'p [Record]) -> Option<&'p Record> {
        page.get(PAGE_SIZE - 1).filter(|_| self.flaw != Some(Flaw::StopsAtFirstPage))
    }

    fn search(&mut self, tool: &str, filters: &[(&str, &str)]) -> Option<Vec<Record>> {
        let given: Vec<_> =
            filters.iter().copied().filter(|(_, value)| !value.is_empty()).collect();
        let Value::Array(rows) = self.call(Action::new(tool, &given))? else { return None };
        Some(rows.into_iter().map(Record).collect())
    }
}
