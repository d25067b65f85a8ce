//! The CRM: 200 customers, with the most recent contact first.

use std::cmp::Reverse;

use super::words::{
    CUSTOMER_FIRST_NAMES, CUSTOMER_NOTES, CUSTOMER_SURNAMES, FIRM_ENDS, FIRM_STARTS,
    SIMILAR_SURNAMES,
};
use super::{Person, count, shuffled_ids};
use crate::generate::clock::{self, Day, YESTERDAY};
use crate::generate::dice::Dice;

pub const STATUSES: [&str; 5] = ["Lead", "Qualified", "Proposal", "Won", "Lost"];
pub const PRODUCTS: [&str; 5] = ["Software", "Hardware", "Services", "Consulting", "Training"];
const NUM_CUSTOMERS: usize = 200;
/// The most customers that share a day of last contact, or an owner, a status and a product. One search shows this
/// many.
const LARGEST_GROUP: usize = 5;

#[derive(Clone)]
pub struct Customer {
    pub id: String,
    pub name: String,
    pub owner: Person,
    pub status: &'static str,
    pub product: &'static str,
    pub last_contact: Day,
    pub address: String,
    pub phone: String,
    pub follow_up: Day,
    pub notes: String,
}

impl Customer {
    pub(super) fn cells(&self) -> [String; 10] {
        let last_contact = clock::iso(self.last_contact);
        let follow_up = clock::iso(self.follow_up);
        let Customer { id, name, owner, status, product, address, phone, notes, .. } = self;
        [
            id,
            &owner.address,
            name,
            address,
            phone,
            &last_contact,
            *product,
            *status,
            &follow_up,
            notes,
        ]
        .map(str::to_owned)
    }
}

pub(super) fn draw(dice: &mut Dice, owners: &[Person]) -> Option<Vec<Customer>> {
    let [short, long] = dice.one_of(SIMILAR_SURNAMES);
    let surnames =
        [&dice.shuffled(CUSTOMER_SURNAMES.iter().copied())[..18], &[short, long]].concat();
    let first_names = &dice.shuffled(CUSTOMER_FIRST_NAMES)[..20];
    let names = dice.shuffled(
        first_names.iter().flat_map(|first| surnames.iter().map(move |last| (first, last))),
    );

    let mut customers: Vec<Customer> = Vec::new();
    for (id, (first, last)) in shuffled_ids(dice, NUM_CUSTOMERS).into_iter().zip(names) {
        let (owner, status, product, last_contact) = dice.retry(|dice| {
            let owner = dice.pick(owners)?;
            let status = dice.one_of(&STATUSES);
            let product = dice.one_of(&PRODUCTS);
            let day = dice.within(-60..=YESTERDAY);
            let fits = count(&customers, |it| it.last_contact == day) < LARGEST_GROUP
                && count(&customers, |it| {
                    (it.status, it.product, &it.owner) == (status, product, owner)
                }) < LARGEST_GROUP;
            fits.then(|| (owner.clone(), status, product, day))
        })?;
        let address =
            format!("{first}.{last}@{}{}", dice.one_of(FIRM_STARTS), dice.one_of(FIRM_ENDS))
                .to_lowercase();
        let phone = if dice.chance(500) { phone_number(dice) } else { String::new() };
        let follow_up = last_contact + dice.within(7..=30);
        let notes = draw_notes(dice, last_contact);
        let name = format!("{first} {last}");
        customers.push(Customer {
            id,
            name,
            owner,
            status,
            product,
            last_contact,
            address,
            phone,
            follow_up,
            notes,
        });
    }
    customers.sort_by_key(|customer| Reverse(customer.last_contact));

    let has_similar_name = |it: &Customer| {
        it.name.ends_with(short)
            && customers.iter().any(|other| other.name == it.name.replace(short, long))
    };
    let leads = |owner: &Person| count(&customers, |it| it.status == "Lead" && it.owner == *owner);
    let has_traps = count(&customers, has_similar_name) >= 3
        && owners.iter().all(|it| (6..=11).contains(&leads(it)));
    has_traps.then_some(customers)
}

/// Draws a phone number in the range 555-01xx, which is set aside for fiction.
pub fn phone_number(dice: &mut Dice) -> String {
    format!("{}-555-01{:02}", dice.within(201..=989), dice.below(100))
}

fn draw_notes(dice: &mut Dice, last_contact: Day) -> String {
    let mut days: Vec<_> = (0..dice.below(4)).map(|_| dice.within(-60..=last_contact)).collect();
    days.sort_unstable();
    days.into_iter()
        .map(|day| format!("{}: {} ", clock::iso(day), dice.one_of(CUSTOMER_NOTES)))
        .collect()
}
