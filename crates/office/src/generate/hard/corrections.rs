//! Chains of mails in which later ones change what earlier ones said. Small talk hides each chain's start.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use super::frames::{DUE, Frames};
use super::inbox::lines_of;
use super::scene::Scene;
use super::world::{FUTURE, TEAM, phone_number};
use super::{Answers, Template, answers};
use crate::generate::clock::{self, Day, HALF_HOUR, LENGTHS, OPENING, iso, read_day, with_year};
use crate::generate::solver::Solver;
use crate::generate::templates::{CALENDAR, CRM, EMAIL, PROJECTS};
use crate::generate::writes::{book, update_customer, update_task};

const DAY: Frames = Frames(["Let's meet on {0}.", "The day will be {0}.", "Please put it on {0}."]);
const TIME: Frames = Frames(["We start at {0}.", "Make the start {0}.", "It should begin at {0}."]);
const LENGTH: Frames = Frames([
    "It needs {0} minutes.",
    "Allow {0} minutes for it.",
    "The length should be {0} minutes.",
]);
const RETRACTION: Frames = Frames([
    "Please ignore this change of mine:",
    "I take back the following:",
    "Scrap what I wrote here:",
]);

const LISTED: Frames = Frames(["{0} is on the list.", "Include {0}.", "I have shortlisted {0}."]);
const ADDED: Frames =
    Frames(["Please add {0}.", "{0} should be on it too.", "One more for the list: {0}."]);
const DROPPED: Frames =
    Frames(["Take {0} off the list.", "{0} is no longer a candidate.", "Please drop {0}."]);
const SWAPPED: Frames =
    Frames(["{1} takes the place of {0}.", "Replace {0} with {1}.", "Swap {0} for {1}."]);
const RESTORED: Frames = Frames([
    "Put {0} back on.",
    "I was wrong to remove {0}, who is on again.",
    "Restore {0} to the list.",
]);

const DEPUTY: Frames = Frames([
    "{0} is in charge from {1} to {2} inclusive.",
    "I am away from {1} up to and including {2}, and {0} decides in my place.",
    "From {1} through {2}, my deputy is {0}.",
]);

const PHONE: Frames = Frames([
    "{0} has a new number: {1}.",
    "{0} can now be reached on {1}.",
    "Ring {0} on {1} from now on.",
]);
const CONFIRMED: Frames = Frames([
    "{0}: Confirmed that the number on file is right.",
    "{0}: They say that the number we have is still theirs.",
    "{0}: Checked the present number with them, and it is correct.",
]);

pub const TEMPLATES: [Template; 4] = [
    Template {
        id: "HC1",
        toolkits: &[CALENDAR, EMAIL],
        phrasings: [
            "Book \"{title}\" with {name}, on the day, at the time and for the length that their own {case} mails finally leave it. They may have changed their mind more than once.",
            "{name} has mailed me several times about a {case} meeting, and only their word counts. Can you book it with them as it stands after all those mails? Call it \"{title}\".",
            "I've lost track of {name}'s {case} mails, where later ones may amend earlier ones. Put the meeting that they ended up asking for in my calendar, with them, as \"{title}\".",
        ],
        trap: "took the newest value of each, though one was taken back",
        is_late: true,
        plant: plant_meeting,
        solve: |agent| {
            let mails = agent.case_mails_from("name")?;
            let all = lines_of(&mails);
            let lines: Vec<_> =
                all.iter().copied().filter(|line| !all.contains(&&*format!("> {line}"))).collect();
            let (day, start) = (
                read_day(DAY.read_last(&lines)?[0])?,
                clock::read_spoken_time(TIME.read_last(&lines)?[0])?,
            );
            agent.act(book(
                agent.text("title")?,
                mails.first()?.sender(),
                day,
                start,
                LENGTH.read_last(&lines)?[0].parse().ok()?,
            ))
        },
    },
    Template {
        id: "HC2",
        toolkits: &[CRM, EMAIL],
        phrasings: [
            "Mark as Qualified every customer on {name}'s {case} shortlist as it now stands. They mailed it, and may have amended it since.",
            "Who is on the {case} shortlist, after all of {name}'s mails about it? Please set each of those customers' status to Qualified.",
            "{name} keeps the {case} shortlist by mail, and tends to revise it. Every customer who is on its final version should get the status Qualified.",
        ],
        trap: "used the list as it was first sent",
        is_late: false,
        plant: plant_shortlist,
        solve: |agent| {
            let (mails, mut names) = (agent.case_mails_from("name")?, IndexSet::new());
            for line in lines_of(&mails) {
                names.extend(
                    [&LISTED, &ADDED, &RESTORED]
                        .iter()
                        .find_map(|it| Some(it.read(line)?[0]))
                        .or(SWAPPED.read(line).map(|it| it[1])),
                );
                names.retain(|name| {
                    DROPPED.read(line).or(SWAPPED.read(line)).is_none_or(|it| it[0] != *name)
                });
            }
            let customers: Option<Vec<_>> =
                names.iter().map(|name| agent.customer_called(name)).collect();
            agent.act_on(customers?, |id| update_customer(id, "status", "Qualified"))
        },
    },
    Template {
        id: "HC3",
        toolkits: &[EMAIL, PROJECTS],
        phrasings: [
            "Set the due date of each {case} task to the latest one decided by mail. Only {lead} decides, or a deputy during the days for which {lead} put them in charge.",
            "Can you bring the {case} tasks' due dates in line with my mail? For each, the most recent decision counts, if {lead} made it, or a deputy of theirs did while in charge.",
            "The {case} deadlines have been changed by mail several times. Enter each task's last valid one. A date is valid if it comes from {lead}, or from someone standing in for {lead} at the time of writing.",
        ],
        trap: "let the newest mail win",
        is_late: false,
        plant: plant_deadlines,
        solve: solve_deadlines,
    },
    Template {
        id: "HC4",
        toolkits: &[CRM, EMAIL],
        phrasings: [
            "The {case} mails give new phone numbers for some customers. Enter each one's latest in the CRM, as it is written, unless the customer's notes confirm the present number on a later date than that mail.",
            "Can you update customers' phone numbers from the {case} mails? Use the newest for each, exactly as written. Leave a customer whose notes confirm the number on file after that mail was sent.",
            "Colleagues have been reporting customers' numbers in the {case} mails, at times more than once. Copy the last one reported for each into the CRM, except where a note dated after that report confirms the number that we have.",
        ],
        trap: "updated all seven, whatever their notes say",
        is_late: false,
        plant: plant_phones,
        solve: |agent| {
            let (mails, mut latest) = (agent.case_mails()?, BTreeMap::new());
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
    let ([person, bystander], title, lengths) =
        (scene.people(["name", ""], TEAM), scene.title(), scene.dice.shuffled(LENGTHS));
    let (day, start) = scene.world.free_time(&mut scene.dice, FUTURE, lengths[0])?;
    let other_day = scene.dice.pick((1..=60).filter(|it| clock::is_workday(*it) && *it != day))?;
    let other_start =
        scene.dice.pick((0..12).map(|it| OPENING + HALF_HOUR * it).filter(|it| *it != start))?;
    let (last, other, retracted) =
        ([day, start, lengths[0]], [other_day, other_start, lengths[1]], scene.nth % 3);
    let (mut first, mut changed) = (other, last);
    (first[retracted], changed[retracted]) = (last[retracted], other[retracted]);
    let lines = |scene: &mut Scene<'_>, [day, start, length]: [i32; 3]| {
        vec![
            scene.line(&DAY, &[&with_year(day)]),
            scene.line(&TIME, &[&clock::spoken_time(start)]),
            scene.line(&LENGTH, &[&length.to_string()]),
        ]
    };
    let (opening, changes, days) =
        (lines(scene, first), lines(scene, changed), scene.days(6, -45..=-15));
    let retraction = vec![scene.line(&RETRACTION, &[]), format!("> {}", changes[retracted])];
    let changes = scene.dice.shuffled(changes).into_iter().map(|line| vec![line]);
    for (lines, day) in [opening].into_iter().chain(changes).chain([retraction]).zip(&days) {
        scene.mail(&person, "meeting", *day, lines)?;
    }
    let wish = scene.line(&TIME, &[&clock::spoken_time(other_start)]);
    scene.mail(&bystander, "meeting", days[5], vec![wish]).and(scene.small_talk())?;
    let booking =
        |[day, start, length]: [i32; 3]| [book(&title, &person.address, day, start, length)];
    answers(booking(last), booking(changed))
}

fn plant_shortlist(scene: &mut Scene<'_>) -> Option<Answers> {
    let ([person], customers) = (
        scene.people(["name"], TEAM),
        scene.several(11, |scene, _| scene.customer("Lead", |_| {}))?,
    );
    let (listed, added, dropped, swapped) =
        (0..8, 8..8 + scene.count(1..=2), 0..scene.count(2..=4), [7, 10]);
    let mut say = |frames, places: std::ops::Range<usize>| {
        places.map(|at| scene.line(frames, &[&customers[at].name])).collect::<Vec<_>>()
    };
    let (list, additions, removals, restoration) = (
        say(&LISTED, listed.clone()),
        say(&ADDED, added.clone()),
        say(&DROPPED, dropped.clone()),
        say(&RESTORED, 0..1),
    );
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
    let ([lead, deputy, worker], count) =
        (scene.people(["lead", "", ""], TEAM), scene.count(4..=6));
    let (tasks, mut dates) = (
        scene.several(count, |scene, _| scene.task(&worker, "Backlog"))?,
        scene.dice.shuffled(21..=120),
    );
    let first = scene.dice.within(-55..=-45);
    let away = [first + 6, first + scene.dice.within(12..=15)];
    let delegation = scene.line(&DEPUTY, &[deputy.name, &with_year(away[0]), &with_year(away[1])]);
    scene.mail(&lead, "cover", first + 3, vec![delegation])?;
    let (mut valid, mut newest) = (BTreeMap::new(), BTreeMap::new());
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
        valid.extend(decided.iter().copied().filter(|_| is_valid));
        newest.extend(decided);
    }
    scene.small_talk()?;
    let set = |(at, due): (usize, Day)| update_task(&tasks[at].0, "due_date", &iso(due));
    answers(valid.into_iter().map(set), newest.into_iter().map(set))
}

fn solve_deadlines(agent: &mut Solver<'_>) -> Option<()> {
    let (lead, mut mails) = (agent.address("lead")?, agent.case_mails()?);
    let leads: Vec<_> = mails.iter().filter(|it| it.sender() == lead).cloned().collect();
    let [name, from, to] = DEPUTY.read_last(&lines_of(&leads))?;
    let (deputy, away) = (agent.address_of(name)?, read_day(from)..=read_day(to));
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
        for task in self.case_tasks()? {
            if let Some(date) = dates.get(task.text("task_name")) {
                self.act(update_task(task.id(), "due_date", &iso(read_day(date)?)))?;
            }
        }
        Some(())
    }
}

fn plant_phones(scene: &mut Scene<'_>) -> Option<Answers> {
    let (senders, first) = (scene.people(["", "", ""], TEAM), scene.dice.within(-50..=-40));
    let (days, mut mails) = ([first, first + 5, first + 16], [(); 3].map(|()| Vec::new()));
    let (mut key, mut tempting) = (Vec::new(), Vec::new());
    // The mails that give its number, and the day on which its notes confirm the old one.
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
        let note = confirmed.map_or(format!("{}: Sent the price list.", iso(noted)), |day| {
            scene.line(&CONFIRMED, &[&iso(day)])
        });
        let customer =
            scene.customer("Qualified", |it| (it.notes, it.last_contact) = (note, noted))?;
        let mut phone = customer.phone.clone();
        for at in reports {
            phone = scene.dice.until(|dice| {
                Some(phone_number(dice)).filter(|it| *it != phone && *it != customer.phone)
            })?;
            mails[*at].push(scene.line(&PHONE, &[&customer.name, &phone]));
        }
        tempting.push(update_customer(&customer.id, "customer_phone", &phone));
        key.extend(
            tempting.last().filter(|_| confirmed < reports.last().map(|at| days[*at])).cloned(),
        );
    }
    for ((sender, day), lines) in senders.iter().zip(days).zip(mails) {
        scene.mail(sender, "contacts", day, lines)?;
    }
    scene.small_talk()?;
    answers(key, tempting)
}
