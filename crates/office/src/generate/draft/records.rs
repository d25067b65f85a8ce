//! Drawing from the inbox, the project boards and the CRM.

use super::Draft;
use crate::action::Action;
use crate::generate::company::customers::Customer;
use crate::generate::company::mail::Mail;
use crate::generate::company::projects::ProjectTask;
use crate::generate::company::{Person, words};
use crate::generate::writes;

impl<'c> Draft<'c> {
    /// Draws the sender of some mail, as `name`.
    pub fn correspondent(&mut self) -> Option<&'c Person> {
        let mail = self.mail();
        self.person("name", [&mail.from])
    }

    pub fn mail(&mut self) -> &'c Mail {
        &self.company.mails[self.dice.below(self.company.mails.len())]
    }

    /// Draws a mail, and sets `subject` to its subject.
    pub fn mail_on_subject(&mut self) -> &'c Mail {
        let mail = self.mail();
        self.set_parameter("subject", &mail.subject);
        mail
    }

    pub fn newest_on_subject(&mut self) -> Option<&'c Mail> {
        let sample = self.mail_on_subject();
        self.company.mails.iter().rfind(|mail| mail.subject == sample.subject)
    }

    /// The mails from this person, oldest first.
    pub fn mails_from(
        &self,
        person: &'c Person,
    ) -> impl DoubleEndedIterator<Item = &'c Mail> + use<'c> {
        self.company.mails.iter().filter(move |mail| mail.from == *person)
    }

    pub fn tasks_of(&self, person: &'c Person) -> impl Iterator<Item = &'c ProjectTask> + use<'c> {
        self.company.tasks.iter().filter(move |task| task.owner == *person)
    }

    pub fn has_overdue_task(&self, person: &'c Person) -> bool {
        self.tasks_of(person).any(|it| {
            it.is_overdue()
                && (it.list != "In Review" || self.reading.counts_reviews_as_unfinished())
        })
    }

    pub fn for_each_lead(&self, owner: &'c Person, action: impl Fn(&str) -> Action) -> Vec<Action> {
        self.customers_of(owner, &["Lead"]).map(|lead| action(&lead.id)).collect()
    }

    pub fn customers_of(
        &self,
        owner: &'c Person,
        statuses: &'c [&str],
    ) -> impl Iterator<Item = &'c Customer> + use<'c> {
        self.company
            .customers
            .iter()
            .filter(move |it| statuses.contains(&it.status) && it.owner == *owner)
    }

    /// Draws an existing customer, as `customer`. One time in ten, a search for the name finds another too.
    pub fn customer(&mut self) -> Option<&'c Customer> {
        let all = &self.company.customers;
        let is_trap = self.dice.chance(100);
        let has_similar_name = |it: &Customer| {
            all.iter().any(|other| other.name != it.name && other.name.starts_with(&it.name))
        };
        let customer = self.dice.pick(all.iter().filter(|it| !is_trap || has_similar_name(it)))?;
        self.set_parameter("customer", &customer.name);
        Some(customer)
    }

    /// Draws a name that no search of the CRM finds, as `customer`.
    pub fn new_customer(&mut self) -> Option<String> {
        let [first, last] =
            [words::CUSTOMER_FIRST_NAMES, words::CUSTOMER_SURNAMES].map(|it| self.dice.one_of(it));
        let name = self.set_parameter("customer", format!("{first} {last}"));
        self.company.customers.iter().all(|it| !it.name.contains(&name)).then_some(name)
    }

    /// Sends a mail whose `subject` and `body` the request dictates.
    pub fn message(&mut self, to: &Person, subject: &str, body: &str) -> Action {
        writes::send(
            &to.address,
            &self.set_parameter("subject", subject),
            &self.set_parameter("body", body),
        )
    }

    /// Sends the mail of the request's other branch, which it dictates as `other_subject` and `other_body`.
    pub fn other_message(&mut self, to: &Person, subject: &str, body: &str) -> Action {
        writes::send(
            &to.address,
            &self.set_parameter("other_subject", subject),
            &self.set_parameter("other_body", body),
        )
    }
}
