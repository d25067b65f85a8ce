//! Chains of mails in which later ones change what earlier ones said. Small talk hides each chain's start.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use super::scene::Scene;
use super::solving::lines_of;
use super::wordings::{DUE, Wordings};
use super::world::{FUTURE, TEAM};
use super::{Answers, HardTemplate, answers};
use crate::generate::clock::{self, Day, HALF_HOUR, LENGTHS, OPENING, iso, read_day, with_year};
use crate::generate::company::customers::phone_number;
use crate::generate::solver::Solver;
use crate::generate::templates::{CALENDAR, CRM, EMAIL, PROJECTS};
use crate::generate::writes::{book, update_customer, update_task};

const DAY: Wordings =
    Wordings(["Let's meet on {0}.", "The day will be {0}.", "Please put it on {0}."]);
const TIME: Wordings =
    Wordings(["We start at {0}.", "Make the start {0}.", "It should begin at {0}."]);
const LENGTH: Wordings = Wordings([
    "It needs {0} minutes.",
    "Allow {0} minutes for it.",
    "The length should be {0} minutes.",
]);
const RETRACTION: Wordings = Wordings([
    "Please ignore this change of mine:",
    "I take back the following:",
    "Scrap what I wrote here:",
]);

const LISTED: Wordings =
    Wordings(["{0} is on the list.", "Include {0}.", "I have shortlisted {0}."]);
const ADDED: Wordings =
    Wordings(["Please add {0}.", "{0} should be on it too.", "One more for the list: {0}."]);
const DROPPED: Wordings =
    Wordings(["Take {0} off the list.", "{0} is no longer a candidate.", "Please drop {0}."]);
const SWAPPED: Wordings =
    Wordings(["{1} takes the place of {0}.", "Replace {0} with {1}.", "Swap {0} for {1}."]);
const RESTORED: Wordings = Wordings([
    "Put {0} back on.",
    "I was wrong to remove {0}, who is on again.",
    "Restore {0} to the list.",
]);

const DEPUTY: Wordings = Wordings([
    "{0} is in charge from {1} to {2} inclusive.",
    "I am away from {1} up to and including {2}, and {0} decides in my place.",
    "From {1} through {2}, my deputy is {0}.",
]);

const PHONE: Wordings = Wordings([
    "{0} has a new number: {1}.",
    "{0} can now be reached on {1}.",
    "Ring {0} on {1} from now on.",
]);
const CONFIRMED: Wordings = Wordings([
    "{0}: Confirmed that the number on file is right.",
    "{0}: They say that the number we have is still theirs.",
    "{0}: Checked the present number with them, and it is correct.",
]);

pub const TEMPLATES: [HardTemplate; 4] = [
    HardTemplate {
        id: "HC1",
        toolkits: &[CALENDAR, EMAIL],
        phrasings: [
            "Book \"{title}\" with {name}, on the day, at the time and for the length that their own {case} mails finally leave it. They may have changed their mind more than once.",
            "{name} has mailed me several times about a {case} meeting, and only their word counts. Can you book it with them as it stands after all those mails? Call it \"{title}\".",
            "I've lost track of {name}'s {case} mails, where later ones may amend earlier ones. Put the meeting that they ended up asking for in my calendar, with them, as \"{title}\".",
        ],
        trap: "took the newest value of each, though one was taken back",
        is_planted_last: true,
        plant: plant_meeting,
        solve: |agent| {
            let mails = agent.code_word_mails_from("name")?;
            let all = lines_of(&mails);
            let lines: Vec<_> =
                all.iter().copied().filter(|line| !all.contains(&&*format!("> {line}"))).collect();
            let day = read_day(DAY.read_last(&lines)?[0])?;
            let start = clock::read_spoken_time(TIME.read_last(&lines)?[0])?;
            agent.act(book(
                agent.text("title")?,
                mails.first()?.sender(),
                day,
                start,
                LENGTH.read_last(&lines)?[0].parse().ok()?,
            ))
        },
    },
    HardTemplate {
        id: "HC2",
        toolkits: &[CRM, EMAIL],
        phrasings: [
            "Mark as Qualified every customer on {name}'s {case} shortlist as it now stands. They mailed it, and may have amended it since.",
            "Who is on the {case} shortlist, after all of {name}'s mails about it? Please set each of those customers' status to Qualified.",
            "{name} keeps the {case} shortlist by mail, and tends to revise it. Every customer who is on its final version should get the status Qualified.",
        ],
        trap: "used the list as it was first sent",
        is_planted_last: false,
        plant: plant_shortlist,
        solve: |agent| {
            let mails = agent.code_word_mails_from("name")?;
            let mut names = IndexSet::new();
            for line in lines_of(&mails) {
                if let Some([name, ..]) =
                    [&LISTED, &ADDED, &RESTORED].iter().find_map(|it| it.read(line))
                {
                    names.insert(name);
                } else if let Some([_, name, _]) = SWAPPED.read(line) {
                    names.insert(name);
                }
                if let Some([name, ..]) = DROPPED.read(line).or(SWAPPED.read(line)) {
                    names.shift_remove(name);
                }
            }
            let customers: Option<Vec<_>> =
                names.iter().map(|name| agent.customer_called(name)).collect();
            agent.act_on(customers?, |id| update_customer(id, "status", "Qualified"))
        },
    },
    HardTemplate {
        id: "HC3",
        toolkits: &[EMAIL, PROJECTS],
        phrasings: [
            "Set the due date of each {case} task to the latest one decided by mail. Only {lead} decides, or a deputy during the days for which {lead} put them in charge.",
            "Can you bring the {case} tasks' due dates in line with my mail? For each, the most recent decision counts, if {lead} made it, or a deputy of theirs did while in charge.",
            "The {case} deadlines have been changed by mail several times. Enter each task's last valid one. A date is valid if it comes from {lead}, or from someone standing in for {lead} at the time of writing.",
        ],
        trap: "let the newest mail win",
        is_planted_last: false,
        plant: plant_deadlines,
        solve: solve_deadlines,
    },
    HardTemplate {
        id: "HC4",
        toolkits: &[CRM, EMAIL],
        phrasings: [
            "The {case} mails give new phone numbers for some customers. Enter each one's latest in the CRM, as it is written, unless the customer's notes confirm the present number on a later date than that mail.",
            "Can you update customers' phone numbers from the {case} mails? Use the newest for each, exactly as written. Leave a customer whose notes confirm the number on file after that mail was sent.",
            "Colleagues have been reporting customers' numbers in the {case} mails, at times more than once. Copy the last one reported for each into the CRM, except where a note dated after that report confirms the number that we have.",
        ],
        trap: "updated all seven, whatever their notes say",
        is_planted_last: false,
        plant: plant_phones,
        solve: |agent| {
            let mails = agent.code_word_mails()?;
            let mut latest = BTreeMap::new();
            for mail in &mails {
                latest.extend(
                    PHONE
                        .read_all(&mail.lines("body"))
                        .into_iter()
                        .map(|[name, phone, _]| (name, (phone, mail.day("sent_datetime")))),
                );
            }
            for (name, (phone, day)) in latest {
                let customer = agent.customer_called(name)?;
                if CONFIRMED
                    .read_last(&customer.lines("notes"))
                    .is_none_or(|it| read_day(it[0]) < day)
                {
                    agent.act(update_customer(customer.id(), "customer_phone", phone))?;
                }
            }
            Some(())
        },
    },
];

fn plant_meeting(scene: &mut Scene<'_>) -> Option<Answers> {
    let [person, bystander] = scene.people(["name", ""], TEAM);
    let title = scene.title();
    let lengths = scene.dice.shuffled(LENGTHS);
    let (day, start) = scene.world.free_time(&mut scene.dice, FUTURE, lengths[0])?;
    let other_day = scene.dice.pick((1..=60).filter(|it| clock::is_workday(*it) && *it != day))?;
    let other_start =
        scene.dice.pick((0..12).map(|it| OPENING + HALF_HOUR * it).filter(|it| *it != start))?;
    let last = [day, start, lengths[0]];
    let other = [other_day, other_start, lengths[1]];
    let retracted = scene.variant % 3;
    let mut first = other;
    let mut changed = last;
    // The change to one of the three values is taken back, so the first mail has that one right.
    first[retracted] = last[retracted];
    changed[retracted] = other[retracted];
    let lines = |scene: &mut Scene<'_>, [day, start, length]: [i32; 3]| {
        vec![
            scene.line(&DAY, &[&with_year(day)]),
            scene.line(&TIME, &[&clock::spoken_time(start)]),
            scene.line(&LENGTH, &[&length.to_string()]),
        ]
    };
    let opening = lines(scene, first);
    let changes = lines(scene, changed);
    let days = scene.days(6, -45..=-15);
    let retraction = vec![scene.line(&RETRACTION, &[]), format!("> {}", changes[retracted])];
    let changes = scene.dice.shuffled(changes).into_iter().map(|line| vec![line]);
    for (lines, day) in [opening].into_iter().chain(changes).chain([retraction]).zip(&days) {
        scene.mail(&person, "meeting", *day, lines)?;
    }
    let wish = scene.line(&TIME, &[&clock::spoken_time(other_start)]);
    scene.mail(&bystander, "meeting", days[5], vec![wish])?;
    scene.small_talk()?;
    let booking =
        |[day, start, length]: [i32; 3]| [book(&title, &person.address, day, start, length)];
    answers(booking(last), booking(changed))
}

fn plant_shortlist(scene: &mut Scene<'_>) -> Option<Answers> {
    let [person] = scene.people(["name"], TEAM);
    let customers = scene.several(11, |scene, _| scene.customer("Lead", |_| {}))?;
    let listed = 0..8;
    let added = 8..8 + scene.draw_count(1..=2);
    let dropped = 0..scene.draw_count(2..=4);
    let swapped = [7, 10];
    let mut lines_for = |wordings, places: std::ops::Range<usize>| {
        places.map(|at| scene.line(wordings, &[&customers[at].name])).collect::<Vec<_>>()
    };
    let list = lines_for(&LISTED, listed.clone());
    let additions = lines_for(&ADDED, added.clone());
    let removals = lines_for(&DROPPED, dropped.clone());
    let restoration = lines_for(&RESTORED, 0..1);
    let swap = vec![scene.line(&SWAPPED, &swapped.map(|at| &*customers[at].name))];
    let mails = [
        vec![scene.dice.shuffled(list)],
        scene.dice.shuffled([additions, removals, swap]),
        vec![restoration],
    ]
    .concat();
    for (lines, day) in mails.into_iter().zip(scene.days(5, -45..=-15)) {
        scene.mail(&person, "shortlist", day, lines)?;
    }
    scene.small_talk()?;
    let qualify = |at: usize| update_customer(&customers[at].id, "status", "Qualified");
    answers(
        (dropped.end..swapped[0]).chain(added).chain([0, swapped[1]]).map(qualify),
        listed.map(qualify),
    )
}

fn plant_deadlines(scene: &mut Scene<'_>) -> Option<Answers> {
    let [lead, deputy, worker] = scene.people(["lead", "", ""], TEAM);
    let count = scene.draw_count(4..=6);
    let tasks = scene.several(count, |scene, _| scene.task(&worker, "Backlog"))?;
    let mut dates = scene.dice.shuffled(21..=120);
    let first = scene.dice.within(-55..=-45);
    let away = [first + 6, first + scene.dice.within(12..=15)];
    let delegation = scene.line(&DEPUTY, &[deputy.name, &with_year(away[0]), &with_year(away[1])]);
    scene.mail(&lead, "cover", first + 3, vec![delegation])?;
    let mut valid = BTreeMap::new();
    let mut newest = BTreeMap::new();
    for (writer, day, places, is_valid) in [
        (&lead, first, 0..count, true),
        (&deputy, first + 9, 0..3, true),
        (&lead, first + 19, 0..1, true),
        (&deputy, first + 24, 2..4, false),
    ] {
        let decided: Vec<(usize, Day)> = places.zip(std::iter::from_fn(|| dates.pop())).collect();
        let lines: Vec<_> = decided
            .iter()
            .map(|(at, due)| scene.line(&DUE, &[&tasks[*at].1, &with_year(*due)]))
            .collect();
        let lines = scene.dice.shuffled(lines);
        scene.mail(writer, "deadlines", day, lines)?;
        if is_valid {
            valid.extend(decided.iter().copied());
        }
        newest.extend(decided);
    }
    scene.small_talk()?;
    let set = |(at, due): (usize, Day)| update_task(&tasks[at].0, "due_date", &iso(due));
    answers(valid.into_iter().map(set), newest.into_iter().map(set))
}

fn solve_deadlines(agent: &mut Solver<'_>) -> Option<()> {
    let lead = agent.address("lead")?;
    let mut mails = agent.code_word_mails()?;
    let leads: Vec<_> = mails.iter().filter(|it| it.sender() == lead).cloned().collect();
    let [name, from, to] = DEPUTY.read_last(&lines_of(&leads))?;
    let deputy = agent.address_of(name)?;
    let away = read_day(from)..=read_day(to);
    mails.retain(|it| {
        it.sender() == lead || (it.sender() == deputy && away.contains(&it.day("sent_datetime")))
    });
    agent.enter_deadlines(&lines_of(&mails))
}

impl Solver<'_> {
    /// Gives each of the case's tasks the last due date that the lines have for it.
    pub(super) fn enter_deadlines(&mut self, lines: &[&str]) -> Option<()> {
        let dates: BTreeMap<_, _> =
            DUE.read_all(lines).into_iter().map(|[name, date, _]| (name, date)).collect();
        for task in self.code_word_tasks()? {
            if let Some(date) = dates.get(task.text("task_name")) {
                self.act(update_task(task.id(), "due_date", &iso(read_day(date)?)))?;
            }
        }
        Some(())
    }
}

fn plant_phones(scene: &mut Scene<'_>) -> Option<Answers> {
    let senders = scene.people(["", "", ""], TEAM);
    let first = scene.dice.within(-50..=-40);
    let days = [first, first + 5, first + 16];
    let mut mails = [(); 3].map(|()| Vec::new());
    let mut key = Vec::new();
    let mut tempting = Vec::new();
    // For each customer: which mails report a new number, and the day on which a note confirms the old one.
    let stories: [(&[usize], Option<Day>); 7] = [
        (&[0, 2], None),
        (&[1, 2], Some(first + 10)),
        (&[0], Some(first + 3)),
        (&[1], Some(first + 20)),
        (&[0], None),
        (&[1], None),
        (&[1], None),
    ];
    for (reports, confirmed) in scene.dice.shuffled(stories) {
        let noted = confirmed.unwrap_or(first + 22);
        let note = match confirmed {
            Some(day) => scene.line(&CONFIRMED, &[&iso(day)]),
            None => format!("{}: Sent the price list.", iso(noted)),
        };
        let customer = scene.customer("Qualified", |it| {
            it.notes = note;
            it.last_contact = noted;
        })?;
        let mut phone = customer.phone.clone();
        for at in reports {
            phone = scene.dice.retry(|dice| {
                let drawn = phone_number(dice);
                (drawn != phone && drawn != customer.phone).then_some(drawn)
            })?;
            mails[*at].push(scene.line(&PHONE, &[&customer.name, &phone]));
        }
        let update = update_customer(&customer.id, "customer_phone", &phone);
        let last_reported = reports.last().map(|at| days[*at]);
        // Never having been confirmed, `None`, compares as earlier than any day.
        if confirmed < last_reported {
            key.push(update.clone());
        }
        tempting.push(update);
    }
    for ((sender, day), lines) in senders.iter().zip(days).zip(mails) {
        scene.mail(sender, "contacts", day, lines)?;
    }
    scene.small_talk()?;
    answers(key, tempting)
}
