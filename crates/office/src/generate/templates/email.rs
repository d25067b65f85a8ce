//! Deleting, sending, answering and forwarding mail.
//!
//! The 2026 rules compare the ids of new mails, so a request for several gives their order.

use super::KeyKind::{Nothing, One, Several};
use super::{ALWAYS_ACTS, EMAIL, Template};
use crate::generate::clock::LAST_WEEK;
use crate::generate::company::mail::draw_body;
use crate::generate::writes::{delete_mail, forward, reply};

const REPLIES: &[&str] = &[
    "Thanks for letting me know. I will take a look this afternoon.",
    "That works for me, so please go ahead.",
    "Let me check with the team and come back to you.",
];
const SHORT_REPLIES: &[&str] =
    &["Noted, thank you.", "Sounds good to me.", "I will call you about this."];

pub const TEMPLATES: &[Template] = &[
    Template {
        name: "delete_newest_from",
        toolkits: &[EMAIL],
        phrasings: [
            "Delete the most recent email from {name}.",
            "Could you get rid of the latest email that {name} sent me?",
            "{name} says their last email to me was sent by mistake. Please delete it.",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| {
            let sender = draft.colleague()?;
            Some(vec![delete_mail(&draft.mails_from(sender).next_back()?.id)])
        },
        solve: |agent| {
            let mail = agent.newest_from("")?;
            agent.act(delete_mail(mail.id()))
        },
    },
    Template {
        name: "delete_recent_from",
        toolkits: &[EMAIL],
        phrasings: [
            "Delete all the emails that {name} sent me in the past {days} days.",
            "Can you clear out every email I've had from {name} in the past {days} days?",
            "{name}'s account was compromised. To be safe, delete any email from them in the past {days} days.",
        ],
        plan: &[(Nothing, 1), (One, 5), (Several, 4)],
        draw: |draft| {
            let sender = draft.colleague()?;
            let days = draft.number("days", 2..=7);
            let days = draft.reading.past_days(days);
            Some(
                draft
                    .mails_from(sender)
                    .filter(|it| days.contains(&it.day))
                    .map(|it| delete_mail(&it.id))
                    .collect(),
            )
        },
        solve: |agent| {
            let address = agent.address("name")?;
            let mails = agent.mails(&address, "", agent.past_days()?)?;
            agent.act_on(mails, delete_mail)
        },
    },
    Template {
        name: "send_dictated",
        toolkits: &[EMAIL],
        phrasings: [
            "Send {name} an email with the subject \"{subject}\" and exactly this body: \"{body}\"",
            "Could you email {name} for me? The subject is \"{subject}\" and the body, word for word, is: \"{body}\"",
            "I drafted a note to {name} on the train. Send it with the subject \"{subject}\" and this text unchanged: \"{body}\"",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| {
            let recipient = draft.colleague()?;
            let sample = draft.mail();
            let body =
                draw_body(&mut draft.dice, recipient.name, &sample.paragraphs, draft.company.user);
            Some(vec![draft.message(recipient, &sample.subject, &body)])
        },
        solve: |agent| {
            let address = agent.address("name")?;
            agent.send(&address)
        },
    },
    Template {
        name: "reply_to_topic",
        toolkits: &[EMAIL],
        phrasings: [
            "Reply to {name}'s latest email with the subject \"{subject}\", saying \"{body}\"",
            "Can you answer the most recent \"{subject}\" email from {name}? The reply should read \"{body}\"",
            "{name} is waiting to hear from me. Find their newest email titled \"{subject}\" and reply with \"{body}\"",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| {
            let sample = draft.mail_on_subject();
            let sender = draft.person("name", [&sample.from])?;
            let newest = draft.mails_from(sender).rfind(|it| it.subject == sample.subject)?;
            Some(vec![reply(&newest.id, &draft.draw_parameter("body", REPLIES))])
        },
        solve: |agent| {
            let mail = agent.newest_from(agent.text("subject")?)?;
            agent.act(reply(mail.id(), agent.text("body")?))
        },
    },
    Template {
        name: "forward_last_week",
        toolkits: &[EMAIL],
        phrasings: [
            "Forward to {recipient} every email with the subject \"{subject}\" that {name} sent me last week, oldest first.",
            "Could you find the \"{subject}\" emails I got from {name} last week and forward each to {recipient}, oldest first?",
            "{recipient} was away last week. Forward them whatever {name} sent me that week with the subject \"{subject}\", oldest first.",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| {
            let sample = draft
                .dice
                .pick(draft.company.mails.iter().filter(|it| LAST_WEEK.contains(&it.day)))?;
            let sender = draft.person("name", [&sample.from])?;
            let recipient = draft.recipient("recipient", &[&sample.from])?;
            let subject = draft.set_parameter("subject", &sample.subject);
            let days = draft.reading.last_week();
            let mails = draft
                .mails_from(sender)
                .filter(|it| it.subject == subject && days.contains(&it.day));
            Some(mails.map(|it| forward(&it.id, &recipient.address)).collect())
        },
        solve: |agent| {
            let sender = agent.address("name")?;
            let recipient = agent.address("recipient")?;
            let mails = agent.mails(&sender, agent.text("subject")?, agent.reading.last_week())?;
            agent.act_on(mails.into_iter().rev(), |id| forward(id, &recipient))
        },
    },
    Template {
        name: "forward_newest_on_topic",
        toolkits: &[EMAIL],
        phrasings: [
            "Forward the latest email with the subject \"{subject}\" to {recipient}.",
            "Can you find the newest \"{subject}\" email and forward it to {recipient}?",
            "{recipient} was left off a thread. Forward them the newest email titled \"{subject}\".",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| {
            let mail = draft.newest_on_subject()?;
            Some(vec![forward(&mail.id, &draft.recipient("recipient", &[&mail.from])?.address)])
        },
        solve: |agent| {
            let mail = agent.newest_mail("", agent.text("subject")?)?;
            agent.forward(&mail, "recipient")
        },
    },
    Template {
        name: "forward_newest_from",
        toolkits: &[EMAIL],
        phrasings: [
            "Find the newest email that {name} sent me and forward it to {recipient}.",
            "Would you forward {name}'s latest email to {recipient}?",
            "{recipient} ought to see the last email that {name} sent me. Please forward it.",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| {
            let sender = draft.colleague()?;
            let recipient = draft.recipient("recipient", &[sender])?;
            Some(vec![forward(&draft.mails_from(sender).next_back()?.id, &recipient.address)])
        },
        solve: |agent| {
            let mail = agent.newest_from("")?;
            agent.forward(&mail, "recipient")
        },
    },
    Template {
        name: "forward_topic_to_two",
        toolkits: &[EMAIL],
        phrasings: [
            "Forward the latest email in my inbox with the subject \"{subject}\", first to {recipient} and then to {other_recipient}.",
            "Could you forward the most recent \"{subject}\" email I received to {recipient}, and after that forward the same original to {other_recipient}?",
            "Two people have asked for the newest email I got titled \"{subject}\". Forward it to {recipient} first, then to {other_recipient}.",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| {
            let mail = draft.newest_on_subject()?;
            let first = draft.recipient("recipient", &[&mail.from])?;
            let second = draft.recipient("other_recipient", &[&mail.from, first])?;
            Some(vec![forward(&mail.id, &first.address), forward(&mail.id, &second.address)])
        },
        solve: |agent| {
            let mail = agent.newest_mail("", agent.text("subject")?)?;
            agent.forward(&mail, "recipient")?;
            agent.forward(&mail, "other_recipient")
        },
    },
    Template {
        name: "reply_to_newest_from",
        toolkits: &[EMAIL],
        phrasings: [
            "Reply to the most recent email from {name} with \"{body}\"",
            "Can you answer {name}'s latest email? Just say \"{body}\"",
            "I never got back to {name}. Reply to their newest email with the words \"{body}\"",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| {
            let sender = draft.colleague()?;
            Some(vec![reply(
                &draft.mails_from(sender).next_back()?.id,
                &draft.draw_parameter("body", SHORT_REPLIES),
            )])
        },
        solve: |agent| {
            let mail = agent.newest_from("")?;
            agent.act(reply(mail.id(), agent.text("body")?))
        },
    },
];
