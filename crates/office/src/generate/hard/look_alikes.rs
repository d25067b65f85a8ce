//! People and customers who are easily taken for one another. One fact tells them apart.

use super::scene::Scene;
use super::solving::lines_of;
use super::wordings::Wordings;
use super::world::{FUTURE, NAMESAKES, PAST, SELLERS, TEAM, address_at};
use super::{Answers, HardTemplate, answers};
use crate::generate::company::Person;
use crate::generate::company::customers::{PRODUCTS, phone_number};
use crate::generate::company::words::{CUSTOMER_FIRST_NAMES, EVENT_NAMES};
use crate::generate::solver::Solver;
use crate::generate::templates::{CALENDAR, CRM, EMAIL, PROJECTS};
use crate::generate::writes::{cancel, delete_customer, forward, update_customer};

const SIGNED: Wordings = Wordings([
    "{0} has signed for {1}. Their phone number ends in {2}.",
    "We have a signature from {0}, the one whose number ends in {2}, for {1}.",
    "The {1} deal with {0} (phone ending {2}) is signed.",
]);

/// Surnames that no other task's customers have, one for each variant.
const SHORT_SURNAMES: [&str; 6] = ["Marsh", "Hart", "Brook", "West", "Wood", "Hill"];
const MERGED_SURNAMES: [&str; 6] =
    ["Abernethy", "Birtwistle", "Crowther", "Dunmore", "Entwood", "Farthing"];
const SPELLINGS: [[&str; 2]; 6] = [
    ["Katherine", "Kathryn"],
    ["Stephen", "Steven"],
    ["Geoffrey", "Jeffrey"],
    ["Sara", "Sarah"],
    ["Philip", "Phillip"],
    ["Ann", "Anne"],
];

pub const TEMPLATES: [HardTemplate; 4] = [
    HardTemplate {
        id: "HN1",
        toolkits: &[CALENDAR, PROJECTS],
        phrasings: [
            "Cancel my future meetings with the {name} who has a {case} task that is In Review.",
            "Which {name} has a {case} task on the In Review list? Please cancel all my upcoming meetings with that one.",
            "{name} is off for a few months. I mean the one whose {case} task is In Review. Remove every meeting that we still have ahead of us.",
        ],
        trap: "cancelled the namesake's meetings",
        is_planted_last: false,
        plant: plant_namesakes,
        solve: |agent| {
            let tasks = agent.code_word_tasks()?;
            let name = agent.text("name")?.to_lowercase();
            let task = tasks.iter().find(|it| {
                it.text("list_name") == "In Review"
                    && it.text("assigned_to_email").starts_with(&name)
            })?;
            let meetings = agent.future_events(task.text("assigned_to_email"))?;
            agent.act_on(meetings, cancel)
        },
    },
    HardTemplate {
        id: "HN2",
        toolkits: &[CRM, EMAIL],
        phrasings: [
            "Mark as Won the customer {customer} whose signing {sender}'s {case} mail reports.",
            "{sender}'s {case} mail says that a {customer} has signed. Can you set that customer's status to Won?",
            "Good news from {sender}, in the {case} mail, about {customer}. The one who signed should be Won in the CRM.",
        ],
        trap: "chose another customer of exactly that name",
        is_planted_last: false,
        plant: plant_signing,
        solve: |agent| {
            let mails = agent.code_word_mails_from("sender")?;
            let [name, product, ending] = SIGNED.read_last(&lines_of(&mails))?;
            let found =
                agent.customers(&[("customer_name", name), ("product_interest", product)])?;
            let signer = found.into_iter().find(|it| {
                it.text("customer_name") == name && it.text("customer_phone").ends_with(ending)
            });
            agent.act_on(signer, |id| update_customer(id, "status", "Won"))
        },
    },
    HardTemplate {
        id: "HN3",
        toolkits: &[CRM],
        phrasings: [
            "Merge the customers with the surname {surname} who share an email address. Of each such pair, keep the one contacted last, copy in the other's phone number if it has none, and delete the other.",
            "Are any customers called {surname} in the CRM twice under one email address? If so, delete the one with the earlier last contact, and give its phone number to the remaining one if that has none.",
            "The {surname} customers have duplicates, which have the same email address. Only the most recently contacted of each should stay. If it lacks a phone number, take that of its duplicate.",
        ],
        trap: "merged by name",
        is_planted_last: false,
        plant: plant_duplicates,
        solve: solve_duplicates,
    },
    HardTemplate {
        id: "HN4",
        toolkits: &[CRM, EMAIL],
        phrasings: [
            "Forward the newest {case} quote from {owner}'s customer {customer} to {name}.",
            "Can you send {name} the latest {case} quote that I got from {customer}, the customer whom {owner} looks after? Just forward it.",
            "{name} needs to see the most recent {case} quote from {customer}. That's the customer assigned to {owner}. Please forward it.",
        ],
        trap: "forwarded the newest quote, which is the namesake's",
        is_planted_last: false,
        plant: plant_quotes,
        solve: |agent| {
            let owner = agent.address("owner")?;
            let customer = agent
                .customers(&[
                    ("customer_name", agent.text("customer")?),
                    ("assigned_to_email", &owner),
                ])?
                .pop()?;
            let quote = agent.code_word_mails()?.into_iter().rfind(|it| {
                it.sender() == customer.text("customer_email")
                    && it.text("subject").ends_with("quote")
            })?;
            agent.forward(&quote, "name")
        },
    },
];

fn plant_namesakes(scene: &mut Scene<'_>) -> Option<Answers> {
    let meant = scene.person("name", NAMESAKES.start + scene.variant);
    let other = scene.person("", NAMESAKES.start + (scene.variant ^ 1));
    let [third] = scene.people([""], TEAM);
    for (owner, list) in [
        (&meant, "In Review"),
        (&meant, "Backlog"),
        (&other, "In Progress"),
        (&other, "Completed"),
        (&third, "In Review"),
    ] {
        scene.task(owner, list)?;
    }
    let future_with = |scene: &Scene<'_>, person: &Person| {
        scene
            .world
            .meetings_in(FUTURE)
            .iter()
            .filter(|it| it.with == *person)
            .map(|it| cancel(&it.id))
            .collect::<Vec<_>>()
    };
    // Each pair has two tasks, of which the first plants the meetings.
    if future_with(scene, &meant).is_empty() {
        for person in [&meant, &other] {
            for days in [vec![FUTURE; scene.draw_count(3..=7)], vec![PAST; 2]].concat() {
                let name = scene.dice.one_of(EVENT_NAMES);
                scene.meeting(name, person, days)?;
            }
        }
    }
    answers(future_with(scene, &meant), future_with(scene, &other))
}

fn plant_signing(scene: &mut Scene<'_>) -> Option<Answers> {
    let name =
        format!("{} {}", scene.dice.one_of(CUSTOMER_FIRST_NAMES), SHORT_SURNAMES[scene.variant]);
    let [sender] = scene.people(["sender"], TEAM);
    let products = scene.dice.shuffled(PRODUCTS);
    let endings = scene.dice.shuffled(100..200);
    let mut wins = Vec::new();
    // Each customer's surname suffix, and its places in `products` and `endings`. The first one has signed.
    for (suffix, product, ending) in [
        ("", 0, 0),
        ("", 0, 1),
        ("", 1, 0),
        ("ley", 0, 0),
        ("er", 0, 2),
        ("s", 2, 3),
        ("-Price", 1, 4),
    ] {
        let phone = format!("{}-555-0{}", scene.dice.within(201..=989), endings[ending]);
        let customer = scene.customer("Proposal", |it| {
            it.name = format!("{name}{suffix}");
            it.product = products[product];
            it.phone = phone;
            it.address = address_at(&it.name, &format!("firm{}", it.id.trim_start_matches('0')));
        })?;
        wins.push(update_customer(&customer.id, "status", "Won"));
    }
    let name = scene.set_parameter("customer", &name);
    let day = scene.dice.within(-9..=-1);
    let line = scene.line(&SIGNED, &[&name, products[0], &format!("0{}", endings[0])]);
    scene.mail(&sender, "contract", day, vec![line])?;
    answers([wins[0].clone()], [wins[1 + scene.variant % 2].clone()])
}

fn plant_duplicates(scene: &mut Scene<'_>) -> Option<Answers> {
    let surname = scene.set_parameter("surname", MERGED_SURNAMES[scene.variant]);
    let spellings = scene.dice.shuffled(SPELLINGS);
    let others = scene.dice.shuffled(CUSTOMER_FIRST_NAMES.iter().copied());
    let days = scene.dice.shuffled(-200..=-1);
    let mut key = Vec::new();
    let mut tempting = Vec::new();
    // Two first names, whether they share an address, and whether the later and the earlier contact have a phone.
    let pairs = [
        (spellings[0], true, [false, true]),
        (spellings[1], true, [false, true]),
        (spellings[2], true, [true, true]),
        (spellings[3], true, [true, false]),
        ([others[0]; 2], false, [true, true]),
        ([others[1]; 2], false, [true, true]),
        ([others[2], others[3]], false, [false, true]),
    ];
    for ((names, is_one_person, has_phone), days) in pairs.into_iter().zip(days.chunks(2)) {
        let days = [days[0].max(days[1]), days[0].min(days[1])];
        let pair = scene.several(2, |scene, at| {
            // A number is drawn even if it is not used, since released suites depend on every roll.
            let drawn = phone_number(&mut scene.dice);
            let phone = if has_phone[at] { drawn } else { String::new() };
            let address = address_at(
                &format!("{} {surname}", names[if is_one_person { 0 } else { at }]),
                if is_one_person || at == 0 { "cedarfoods" } else { "maplelegal" },
            );
            scene.customer("Lead", |it| {
                it.name = format!("{} {surname}", names[at]);
                it.address = address;
                it.phone = phone;
                it.last_contact = days[at];
            })
        })?;
        if is_one_person {
            if !has_phone[0] {
                key.push(update_customer(&pair[0].id, "customer_phone", &pair[1].phone));
            }
            key.push(delete_customer(&pair[1].id));
        }
        if names[0] == names[1] {
            tempting.push(delete_customer(&pair[1].id));
        }
    }
    answers(key, tempting)
}

fn solve_duplicates(agent: &mut Solver<'_>) -> Option<()> {
    // The most recently contacted come first.
    let customers = agent.customers(&[("customer_name", agent.text("surname")?)])?;
    for (at, older) in customers.iter().enumerate() {
        let Some(kept) = customers[..at]
            .iter()
            .find(|it| it.text("customer_email") == older.text("customer_email"))
        else {
            continue;
        };
        if kept.text("customer_phone").is_empty() {
            agent.act(update_customer(
                kept.id(),
                "customer_phone",
                older.text("customer_phone"),
            ))?;
        }
        agent.act(delete_customer(older.id()))?;
    }
    Some(())
}

fn plant_quotes(scene: &mut Scene<'_>) -> Option<Answers> {
    let [owner, other_owner] = scene.people(["owner", ""], SELLERS);
    let [reader] = scene.people(["name"], TEAM);
    let firms = scene.dice.shuffled(["northprint", "northpoint"]);
    let meant =
        scene.customer_of(&owner, "Proposal", |it| it.address = address_at(&it.name, firms[0]))?;
    let other = scene.customer_of(&other_owner, "Proposal", |it| {
        it.name = meant.name.clone();
        it.address = address_at(&meant.name, firms[1]);
    })?;
    let name = *CUSTOMER_FIRST_NAMES.iter().find(|it| meant.name.starts_with(**it))?;
    scene.set_parameter("customer", &meant.name);
    let mut ids = Vec::new();
    let prices = scene.dice.shuffled(20..90);
    let days = scene.days(5, -40..=-1);
    let mails = [
        (&meant, "quote"),
        (&other, "quote"),
        (&meant, "quote"),
        (&other, "quote"),
        (&meant, "site visit"),
    ];
    for (at, (day, (from, topic))) in days.into_iter().zip(mails).enumerate() {
        let line = if topic == "quote" {
            format!("Our price for the work is {}00 dollars.", prices[at])
        } else {
            "You are welcome to visit us any weekday.".to_owned()
        };
        let sender = Person { name, address: from.address.clone() };
        ids.push(scene.mail(&sender, topic, day, vec![line])?);
    }
    answers([forward(&ids[2], &reader.address)], [forward(&ids[3], &reader.address)])
}
