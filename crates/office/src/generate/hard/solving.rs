//! What the hard tier's solvers share: finding the rows with a task's code word, and reading their lines.

use crate::generate::solver::{Row, Solver};

impl Solver<'_> {
    /// Every mail with the request's code word, oldest first.
    pub(super) fn code_word_mails(&mut self) -> Option<Vec<Row>> {
        Some(self.mails_with(self.text("case")?)?.into_iter().rev().collect())
    }

    /// The mails with the request's code word from the colleague whom a parameter names, oldest first.
    pub(super) fn code_word_mails_from(&mut self, name: &str) -> Option<Vec<Row>> {
        let sender = self.address(name)?;
        Some(self.code_word_mails()?.into_iter().filter(|it| it.sender() == sender).collect())
    }

    pub(super) fn code_word_tasks(&mut self) -> Option<Vec<Row>> {
        self.tasks(&[("task_name", self.text("case")?)])
    }

    pub(super) fn customer_called(&mut self, name: &str) -> Option<Row> {
        self.customers(&[("customer_name", name)])?.pop()
    }

    /// The customers of the colleague whom a parameter names, with this status, or with any if it is empty.
    pub(super) fn customers_of(&mut self, name: &str, status: &str) -> Option<Vec<Row>> {
        let owner = self.address(name)?;
        self.customers(&[("assigned_to_email", &owner), ("status", status)])
    }
}

impl Row {
    pub(super) fn sender(&self) -> &str {
        self.text("sender/recipient")
    }

    /// The lines of a cell, without the numbers of a numbered list.
    pub(super) fn lines(&self, column: &str) -> Vec<&str> {
        self.text(column)
            .split("\\n")
            .map(|line| &line[regex!(r"^\d\. ").find(line).map_or(0, |it| it.end())..])
            .collect()
    }
}

pub fn lines_of(mails: &[Row]) -> Vec<&str> {
    mails.iter().flat_map(|it| it.lines("body")).collect()
}
