//! Searches that reach past the tools' caps, by narrowing the dates page after page.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde_json::Value;

use super::{Flaw, Solver};
use crate::action::Action;
use crate::generate::clock::{self, Day, Minutes, TODAY};

const PAGE_SIZE: usize = 5;
/// Where paging gives up, since in an edited sandbox a page may lead back to itself.
const MAX_PAGES: usize = 500;

/// A row that a search returned.
#[derive(Clone, PartialEq)]
pub struct Row(Value);

impl Row {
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
    /// Every event on these days that the query finds, earliest first.
    pub fn events(&mut self, query: &str, days: RangeInclusive<Day>) -> Option<Vec<Row>> {
        let mut from = clock::timestamp(*days.start(), 0);
        let to = clock::timestamp(*days.end(), 23 * 60 + 59);
        let mut events = Vec::new();
        for _ in 0..MAX_PAGES {
            let page = self.search(
                "calendar.search_events",
                &[("query", query), ("time_min", &from), ("time_max", &to)],
            )?;
            events.extend(page.iter().cloned());
            let Some(last) = self.last_of_full_page(&page) else { return Some(events) };
            from = clock::timestamp(last.day("event_start")?, last.end()? + 1);
        }
        None
    }

    pub fn future_events(&mut self, query: &str) -> Option<Vec<Row>> {
        self.events(query, TODAY..=365)
    }

    /// The future events with the colleague whom the request's `name` names.
    pub fn future_events_with(&mut self) -> Option<Vec<Row>> {
        let address = self.address("name")?;
        self.future_events(&address)
    }

    pub fn events_on(&mut self, day: Day) -> Option<Vec<Row>> {
        self.events("", day..=day)
    }

    /// Every mail of these days, newest first. It must have exactly this sender and subject, unless they are empty.
    pub fn mails(
        &mut self,
        from: &str,
        subject: &str,
        days: RangeInclusive<Day>,
    ) -> Option<Vec<Row>> {
        self.search_mails(from, subject, days, usize::MAX)
    }

    /// Every mail that has these words anywhere, newest first.
    pub fn mails_with(&mut self, words: &str) -> Option<Vec<Row>> {
        self.page_back(
            "email.search_emails",
            &[("query", words)],
            ["date_max", "sent_datetime"],
            None,
            |_| false,
        )
    }

    pub fn newest_mail(&mut self, from: &str, subject: &str) -> Option<Row> {
        self.search_mails(from, subject, -365..=TODAY, 1)?.into_iter().next()
    }

    /// The newest mail from the colleague whom the request's `name` names, with this subject unless it is empty.
    pub fn newest_from(&mut self, subject: &str) -> Option<Row> {
        let address = self.address("name")?;
        self.newest_mail(&address, subject)
    }

    /// The project tasks that match the filters. A board has fewer tasks than the tool's cap, so one search is
    /// enough.
    pub fn tasks(&mut self, filters: &[(&str, &str)]) -> Option<Vec<Row>> {
        self.search("project_management.search_tasks", filters)
    }

    /// The tasks on one list of the colleague whom the request's `name` names.
    pub fn tasks_on(&mut self, list: &str) -> Option<Vec<Row>> {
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
        Some(self.tasks(&[("assigned_to_email", address)])?.iter().any(Row::is_overdue))
    }

    pub fn customers(&mut self, filters: &[(&str, &str)]) -> Option<Vec<Row>> {
        let tool = "customer_relationship_manager.search_customers";
        self.page_back(tool, filters, ["last_contact_date_max", "last_contact_date"], None, |_| {
            false
        })
    }

    /// The request's `customer`, and not one whose name merely contains it.
    pub fn customer(&mut self) -> Option<Row> {
        let name = self.text("customer")?;
        self.customers(&[("customer_name", name)])?
            .into_iter()
            .find(|it| it.text("customer_name") == name)
    }

    /// Searches as `mails` does, but stops paging once it has `enough`.
    fn search_mails(
        &mut self,
        from: &str,
        subject: &str,
        days: RangeInclusive<Day>,
        enough: usize,
    ) -> Option<Vec<Row>> {
        let is_wanted = |mail: &Row| {
            [("sender/recipient", from), ("subject", subject)]
                .iter()
                .all(|(column, it)| it.is_empty() || mail.text(column) == *it)
        };
        let query = format!("{from} {subject}");
        let first = clock::iso(*days.start());
        let filters = [("query", query.trim()), ("date_min", &first)];
        let has_enough = |mails: &[Row]| mails.iter().filter(|it| is_wanted(it)).count() >= enough;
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
        has_enough: impl Fn(&[Row]) -> bool,
    ) -> Option<Vec<Row>> {
        let mut found: Vec<Row> = Vec::new();
        for _ in 0..MAX_PAGES {
            let date = latest.map(clock::iso).unwrap_or_default();
            let page = self.search(tool, &[filters, &[(bound, &date)]].concat())?;
            let new: Vec<_> = page.iter().filter(|it| !found.contains(it)).cloned().collect();
            found.extend(new);
            let Some(last) = self.last_of_full_page(&page) else { return Some(found) };
            if has_enough(&found) {
                return Some(found);
            }
            // The last day may go on past the page, so it is asked for again, unless it filled one.
            let day = last.day(column)?;
            latest = Some(if latest == Some(day) { day - 1 } else { day });
        }
        None
    }

    /// The row after which the next page starts, or `None` if there is no next page to ask for.
    fn last_of_full_page<'p>(&self, page: &'p [Row]) -> Option<&'p Row> {
        if self.flaw == Some(Flaw::StopsAtFirstPage) {
            return None;
        }
        page.get(PAGE_SIZE - 1)
    }

    fn search(&mut self, tool: &str, filters: &[(&str, &str)]) -> Option<Vec<Row>> {
        let given: Vec<_> =
            filters.iter().copied().filter(|(_, value)| !value.is_empty()).collect();
        let Value::Array(rows) = self.call(Action::new(tool, &given))? else { return None };
        Some(rows.into_iter().map(Row).collect())
    }
}
