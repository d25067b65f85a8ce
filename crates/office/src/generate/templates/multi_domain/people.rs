//! What one database says about a person decides what to do in another.

use std::collections::BTreeMap;

use crate::action::Action;
use crate::generate::clock::{HALF_HOUR, TOMORROW};
use crate::generate::company::Person;
use crate::generate::company::projects::{BOARDS, least_loaded};
use crate::generate::draft::Draft;
use crate::generate::templates::KeyKind::{Otherwise, Then};
use crate::generate::templates::{ALWAYS_ACTS, CALENDAR, CRM, EMAIL, PROJECTS, Template};
use crate::generate::writes::{add_lead, book, send};

pub const TEMPLATES: &[Template] = &[
    Template {
        name: "meet_owner_if_quiet",
        toolkits: &[CRM, CALENDAR],
        phrasings: [
            "If we've had no contact with {customer} in the past 14 days, book 30 minutes called \"{title}\" with the colleague they're assigned to, in my first free slot tomorrow.",
            "Have we been in contact with {customer} in the past 14 days? If not, put a 30-minute \"{title}\" with their account owner in my earliest free slot tomorrow.",
            "I'm worried that {customer} has gone quiet. If the CRM shows no contact in the past 14 days, book half an hour called \"{title}\" with whoever owns the account, at the first time I'm free tomorrow.",
        ],
        plan: &[(Then, 6), (Otherwise, 4)],
        draw: |draft| {
            let customer = draft.customer()?;
            let meeting = draft.first_free_meeting(
                &format!("Next steps for {}", customer.name),
                &customer.owner,
            )?;
            draft.only_if(
                !draft.reading.past_days(14).contains(&customer.last_contact),
                vec![meeting],
            )
        },
        solve: |agent| {
            let customer = agent.customer()?;
            let is_quiet =
                customer.day("last_contact_date")? < *agent.reading.past_days(14).start();
            agent.only_if(is_quiet, |agent| {
                agent.book_first_free(customer.text("assigned_to_email"))
            })
        },
    },
    Template {
        name: "lead_to_least_loaded",
        toolkits: &[CRM, PROJECTS],
        phrasings: [
            "Add {customer} to the CRM as a lead. Of the people on the project boards, assign it to the one with the fewest tasks, completed ones included.",
            "Who on the project boards has the fewest tasks, counting every list? Please add {customer} to the CRM as a lead assigned to that person.",
            "Sales is swamped, so someone from the project boards will take our new lead, {customer}. Add the lead to the CRM under whichever of them has the fewest tasks in total, finished or not.",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| {
            let person = least_loaded(&draft.company.tasks, draft.company.board_staff())?;
            Some(vec![add_lead(&draft.new_customer()?, &person.address)])
        },
        solve: |agent| {
            let mut loads = BTreeMap::new();
            for board in BOARDS {
                loads.extend(agent.tasks_by_person(&[("board", board)])?);
            }
            agent.act(add_lead(
                agent.text("customer")?,
                loads.iter().min_by_key(|(_, load)| **load)?.0,
            ))
        },
    },
    Template {
        name: "meet_sender",
        toolkits: &[EMAIL, CALENDAR],
        phrasings: [
            "Book {length} on {date} at {time} with whoever emailed me \"{subject}\" on {sent}, and use that subject as the title.",
            "Who sent me the email \"{subject}\" on {sent}? Please book {length} with them at {time} on {date}, with the email's subject as the title.",
            "The email \"{subject}\" that I got on {sent} needs a proper conversation. Book {length} with its sender on {date} at {time}, titled exactly like the email.",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| {
            let mail = draft.mail_on_subject();
            draft.date("sent", mail.day);
            let day = draft.date_with_event()?;
            let length = draft.length();
            Some(vec![draft.meeting(&mail.subject, &mail.from, day, length)?])
        },
        solve: |agent| {
            let subject = agent.text("subject")?;
            let sent = agent.date("sent")?;
            let mail = agent.mails("", subject, sent..=sent)?.pop()?;
            agent.act(book(
                subject,
                mail.text("sender/recipient"),
                agent.date("date")?,
                agent.time()?,
                agent.length()?,
            ))
        },
    },
    Template {
        name: "remind_first_attendee",
        toolkits: &[EMAIL, CALENDAR],
        phrasings: [
            "Email the person in my first meeting on {date}. Use the meeting's title as the subject, and make the body \"{body}\"",
            "Who is my earliest meeting on {date} with? Please email them, with the meeting's title as the subject and the body \"{body}\"",
            "My first meeting on {date} is easy to forget. Send the other attendee an email whose subject is that meeting's title and whose body is \"{body}\"",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| {
            let day = draft.date_with_event()?;
            let event = draft.events_on(day).next()?;
            Some(vec![send(
                &event.with.address,
                &event.name,
                &draft.set_parameter("body", "A quick reminder that this is in our calendars."),
            )])
        },
        solve: |agent| {
            let event = agent.events_on(agent.date("date")?)?.into_iter().next()?;
            agent.act(send(
                event.text("participant_email"),
                event.text("event_name"),
                agent.text("body")?,
            ))
        },
    },
    Template {
        name: "meet_if_no_email",
        toolkits: &[EMAIL, CALENDAR],
        phrasings: [
            "If {name} hasn't emailed me in the past {days} days, book us 30 minutes called \"{title}\" at {time} this coming {weekday}.",
            "Have I had an email from {name} in the past {days} days? If not, put a 30-minute \"{title}\" with them in my calendar for {time} this coming {weekday}.",
            "{name} seems quiet lately. Unless they've emailed me in the past {days} days, book us half an hour called \"{title}\" this coming {weekday} at {time}.",
        ],
        plan: &[(Then, 3), (Otherwise, 7)],
        draw: |draft| {
            let person = draft.correspondent()?;
            let days = draft.number("days", 2..=4);
            let day = draft.coming_weekday()?;
            let title = draft.set_parameter("title", format!("Touch base with {}", person.name));
            let meeting = draft.meeting(&title, person, day, HALF_HOUR)?;
            let days = draft.reading.past_days(days);
            draft.only_if(draft.mails_from(person).all(|it| !days.contains(&it.day)), vec![meeting])
        },
        solve: |agent| {
            let address = agent.address("name")?;
            let day = agent.weekday_among(TOMORROW..=7)?;
            let mails = agent.mails(&address, "", agent.past_days()?)?;
            let meeting = book(agent.text("title")?, &address, day, agent.time()?, HALF_HOUR);
            agent.only_if(mails.is_empty(), |agent| agent.act(meeting))
        },
    },
    Template {
        name: "email_if_not_met",
        toolkits: &[EMAIL, CALENDAR],
        phrasings: [
            "If I haven't had a meeting with {name} in the past {days} days, email them with the subject \"{subject}\" and the body \"{body}\"",
            "Have {name} and I met in the past {days} days? If we haven't, please send them an email titled \"{subject}\" that says \"{body}\"",
            "I try to see everyone regularly. Unless my calendar shows a meeting with {name} in the past {days} days, email them with the subject \"{subject}\" and the body \"{body}\"",
        ],
        plan: &[(Then, 8), (Otherwise, 2)],
        draw: |draft| {
            let person = draft.colleague()?;
            let days = draft.dice.one_of(&[2, 10]);
            draft.set_parameter("days", days);
            let mail = draft.message(
                person,
                "Time for a chat?",
                "We have not sat down together lately. When would suit you?",
            );
            draft.only_if(!draft.meets_within(person, draft.reading.past_days(days)), vec![mail])
        },
        solve: |agent| agent.send_unless_meeting(agent.past_days()?),
    },
    Template {
        name: "email_if_nothing_booked",
        toolkits: &[EMAIL, CALENDAR],
        phrasings: [
            "If I have no meeting with {name} in the next {days} days, email them with the subject \"{subject}\" and the body \"{body}\"",
            "Am I meeting {name} in the next {days} days? If not, please send them an email titled \"{subject}\" that says \"{body}\"",
            "I need to talk to {name} soon. Unless we already have a meeting in the next {days} days, email them with the subject \"{subject}\" and the body \"{body}\"",
        ],
        plan: &[(Then, 6), (Otherwise, 4)],
        draw: |draft| {
            let person = draft.correspondent()?;
            let days = draft.number("days", 2..=4);
            let mail = draft.message(
                person,
                "Finding a slot",
                "Could you suggest a time for us to meet soon?",
            );
            draft.only_if(!draft.meets_within(person, draft.reading.next_days(days)), vec![mail])
        },
        solve: |agent| agent.send_unless_meeting(agent.reading.next_days(agent.number("days")?)),
    },
    Template {
        name: "chase_or_praise",
        toolkits: &[EMAIL, PROJECTS],
        phrasings: [
            "If {name} has any overdue tasks, email them with the subject \"{subject}\" and the body \"{body}\" Otherwise, email them with the subject \"{other_subject}\" and the body \"{other_body}\"",
            "Does {name} have an unfinished task that was due before today? If so, send them an email titled \"{subject}\" that says \"{body}\" If not, send one titled \"{other_subject}\" that says \"{other_body}\"",
            "I owe {name} some feedback by email. If any of their tasks is overdue, use the subject \"{subject}\" and the body \"{body}\" If none is, use the subject \"{other_subject}\" and the body \"{other_body}\"",
        ],
        plan: &[(Then, 5), (Otherwise, 5)],
        draw: |draft| {
            let person = draft.board_member()?;
            let [chase, praise] = feedback_mails(draft, person);
            draft.either(draft.has_overdue_task(person), vec![chase], vec![praise])
        },
        solve: |agent| {
            let address = agent.address("name")?;
            let is_late = agent.has_overdue_task(&address)?;
            if agent.takes_then_branch(is_late) {
                agent.send(&address)
            } else {
                agent.send_other(&address)
            }
        },
    },
    Template {
        name: "meet_if_overdue",
        toolkits: &[CALENDAR, PROJECTS],
        phrasings: [
            "If {name} has any overdue tasks, book us 30 minutes called \"{title}\" in my first free slot tomorrow.",
            "Does {name} have an unfinished task that was due before today? If so, put a 30-minute \"{title}\" with them in my earliest free slot tomorrow.",
            "I've heard that {name} may be falling behind. If any of their tasks is overdue, book us half an hour called \"{title}\" at the first time I'm free tomorrow.",
        ],
        plan: &[(Then, 6), (Otherwise, 4)],
        draw: |draft| {
            let person = draft.board_member()?;
            let meeting = draft.first_free_meeting("Deadline review", person)?;
            draft.only_if(draft.has_overdue_task(person), vec![meeting])
        },
        solve: |agent| {
            let address = agent.address("name")?;
            let is_late = agent.has_overdue_task(&address)?;
            agent.only_if(is_late, |agent| agent.book_first_free(&address))
        },
    },
    Template {
        name: "meet_and_chase_or_praise",
        toolkits: &[EMAIL, CALENDAR, PROJECTS],
        phrasings: [
            "If {name} has any overdue tasks, book us 30 minutes called \"{title}\" in my first free slot tomorrow and email them with the subject \"{subject}\" and the body \"{body}\" Otherwise, only email them, with the subject \"{other_subject}\" and the body \"{other_body}\"",
            "Does {name} have an unfinished task that was due before today? If so, put a 30-minute \"{title}\" with them in my earliest free slot tomorrow and send them an email titled \"{subject}\" that says \"{body}\" If not, just send one titled \"{other_subject}\" that says \"{other_body}\"",
            "It's time I checked on {name}. If any of their tasks is overdue, do two things: book us half an hour called \"{title}\" at the first time I'm free tomorrow, and email them with the subject \"{subject}\" and the body \"{body}\" If none is, skip the meeting and email them with the subject \"{other_subject}\" and the body \"{other_body}\"",
        ],
        plan: &[(Then, 5), (Otherwise, 5)],
        draw: |draft| {
            let person = draft.board_member()?;
            let meeting = draft.first_free_meeting("Deadline review", person)?;
            let [chase, praise] = feedback_mails(draft, person);
            draft.either(draft.has_overdue_task(person), vec![meeting, chase], vec![praise])
        },
        solve: |agent| {
            let address = agent.address("name")?;
            let is_late = agent.has_overdue_task(&address)?;
            if !agent.takes_then_branch(is_late) {
                return agent.send_other(&address);
            }
            agent.book_first_free(&address)?;
            agent.send(&address)
        },
    },
];

/// The mail for someone who is late, and the one for someone who is not.
fn feedback_mails(draft: &mut Draft<'_>, person: &Person) -> [Action; 2] {
    [
        draft.message(
            person,
            "Slipping deadlines",
            "Some of your work is past its date. Tell me how I can help.",
        ),
        draft.other_message(
            person,
            "Right on schedule",
            "Nothing of yours is running late. Thank you for that.",
        ),
    ]
}
