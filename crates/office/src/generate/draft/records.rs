//! Drawing from the inbox, the project boards and the CRM.

use super::Draft;
use crate::action::Action;
use crate::generate::company::customers::Customer;
use crate::generate::company::mail::Mail;
use crate::generate::company::projects::ProjectTask;
use crate::generate::company::{Person, words};
use crate::generate::writes;

impl<'c> Draft<'c> {
    /// The sender of some mail, as `name`.
    pub fn correspondent(&mut self) -> Option<&'c Person> {
        let mail = self.mail();
        self.person("name", [&mail.from])
    }

    pub fn mail(&mut self) -> &'c Mail {
        &self.company.mails[self.dice.below(self.company.mails.len())]
    }

    /// Some mail, with its `subject`.
    pub fn mail_on_subject(&mut self) -> &'c Mail {
        let mail = self.mail();
        self.say("subject", &mail.subject);
        mail
    }

    pub fn newest_on_subject(&mut self) -> Option<&'c Mail> {
        let like = self.mail_on_subject();
        self.company.mails.iter().rfind(|mail| mail.subject == like.subject)
    }

    /// Oldest first.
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

    /// An existing customer, as `customer`. One time in ten, a search for the name finds another too.
    pub fn customer(&mut self) -> Option<&'c Customer> {
        let (all, is_trap) = (&self.company.customers, self.dice.chance(100));
        let has_like_name = |it: &Customer| {
            all.iter().any(|other| other.name != it.name && other.name.starts_with(&it.name))
        };
        let customer = self.dice.pick(all.iter().filter(|it| !is_trap || has_like_name(it)))?;
        self.say("customer", &customer.name);
        Some(customer)
    }

    /// A name that no search of the CRM finds, as `customer`.
    pub fn new_customer(&mut self) -> Option<String> {
        let [first, last] =
            [words::CUSTOMER_FIRST_NAMES, words::CUSTOMER_SURNAMES].map(|it| self.dice.one_of(it));
        let name = self.say("customer", format!("{first} {last}"));
        self.company.customers.iter().all(|it| !it.name.contains(&name)).then_some(name)
    }

    /// A mail whose `subject` and `body` the request dictates.
    pub fn message(&mut self, to: &Person, subject: &str, body: &str) -> Action {
        writes::send(&to.address, &self.say("subject", subject), &self.say("body", body))
    }

    /// The mail of the other branch: `other_subject` and `other_body`.
    pub fn other_message(&mut self, to: &Person, subject: &str, body: &str) -> Action {
        writes::send(
            &to.address,
            &self.say("other_subject", subject),
            &self.say("other_body", body),
        )
    }
}
