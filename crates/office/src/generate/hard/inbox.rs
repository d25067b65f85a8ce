//! What the hard tier's solvers share: finding a case's rows, and reading their lines.

use crate::generate::solver::{Record, Solver};

impl Solver<'_> {
    /// Every mail with the request's code word, oldest first.
    pub(super) fn case_mails(&mut self) -> Option<Vec<Record>> {
        Some(self.mails_with(self.text("case")?)?.into_iter().rev().collect())
    }

    /// Those from the colleague whom a parameter names.
    pub(super) fn case_mails_from(&mut self, name: &str) -> Option<Vec<Record>> {
        let sender = self.address(name)?;
        Some(self.case_mails()?.into_iter().filter(|it| it.sender() == sender).collect())
    }

    pub(super) fn case_tasks(&mut self) -> Option<Vec<Record>> {
        self.tasks(&[("task_name", self.text("case")?)])
    }

    pub(super) fn customer_called(&mut self, name: &str) -> Option<Record> {
        self.customers(&[("customer_name", name)])?.pop()
    }

    /// The customers of the colleague whom a parameter names, with this status, or with any if it is empty.
    pub(super) fn customers_of(&mut self, name: &str, status: &str) -> Option<Vec<Record>> {
        let owner = self.address(name)?;
        self.customers(&[("assigned_to_email", &owner), ("status", status)])
    }
}

impl Record {
    pub(super) fn sender(&self) -> &str {
        self.text("sender/recipient")
    }

    /// Without the numbers of a list.
    pub(super) fn lines(&self, column: &str) -> Vec<&str> {
        self.text(column)
            .split("\\n")
            .map(|line| &line[regex!(r"^\d\. ").find(line).map_or(0, |it| it.end())..])
            .collect()
    }
}

pub fn lines_of(mails: &[Record]) -> Vec<&str> {
    mails.iter().flat_map(|it| it.lines("body")).collect()
}
