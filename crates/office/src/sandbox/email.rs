//! The `email` toolkit.

use std::cmp::Reverse;

use super::dates::Moment;
use super::records::{self, PAGE_SIZE};
use super::table::text;
use super::tool::{Arguments, Handler, Parameter, Reading, Writing, optional, required};
use super::{Cell, Edition, Failure, Session, Table, Tool};

const EMAILS: Table = Table::Emails;
const CORRESPONDENT: usize = 2;
const SUBJECT: usize = 3;
const SENT: usize = 4;
const BODY: usize = 5;

const EMAIL_ID: Parameter = required("email_id", "The mail's eight-digit id.");
const RECIPIENT: Parameter = required("recipient", "The address to send to.");

pub const TOOLS: &[Tool] = &[
    Tool {
        name: "email.get_email_information_by_id",
        description: "Reads one field of a mail.",
        parameters: &[
            EMAIL_ID,
            required(
                "field",
                "One of `email_id`, `inbox/outbox`, `sender/recipient`, `subject`, \
                 `sent_datetime`, `body`.",
            ),
        ],
        handler: Handler::Read(get),
    },
    Tool {
        name: "email.search_emails",
        description: "Finds mail, newest first. Only the first 5 matches are returned, so narrow \
                      the search to see the rest.",
        parameters: &[
            optional(
                "query",
                "Words that must all be in the subject, body or address, in any case.",
            ),
            optional("date_min", "Keep mail sent on or after this `YYYY-MM-DD`."),
            optional("date_max", "Keep mail sent on or before this `YYYY-MM-DD`."),
        ],
        handler: Handler::Read(search),
    },
    Tool {
        name: "email.send_email",
        description: "Sends a new mail.",
        parameters: &[
            RECIPIENT,
            required("subject", "The subject."),
            required("body", "The text."),
        ],
        handler: Handler::Write(|session, arguments| {
            let [recipient, subject, body] =
                ["recipient", "subject", "body"].map(|it| arguments.text(it));
            send(session, recipient, subject, body)
        }),
    },
    Tool {
        name: "email.delete_email",
        description: "Deletes a mail.",
        parameters: &[EMAIL_ID],
        handler: Handler::Write(|session, arguments| records::delete(session, EMAILS, arguments)),
    },
    Tool {
        name: "email.forward_email",
        description: "Forwards a mail unchanged, with `FW: ` before its subject.",
        parameters: &[EMAIL_ID, RECIPIENT],
        handler: Handler::Write(|session, arguments| {
            let original = records::find(session, EMAILS, arguments.text("email_id"))?.to_vec();
            let subject = format!("FW: {}", text(&original, SUBJECT));
            send(session, arguments.text("recipient"), &subject, text(&original, BODY))
        }),
    },
    Tool {
        name: "email.reply_email",
        description: "Replies to a mail's sender, under the same subject.",
        parameters: &[EMAIL_ID, required("body", "The text of the reply.")],
        handler: Handler::Write(|session, arguments| {
            let original = records::find(session, EMAILS, arguments.text("email_id"))?.to_vec();
            let recipient = text(&original, CORRESPONDENT);
            let subject = text(&original, SUBJECT);
            send(session, recipient, subject, arguments.text("body"))
        }),
    },
];

fn get<'a>(session: &'a Session<'a>, arguments: Arguments<'a>) -> Reading<'a> {
    let reading = records::get(session, EMAILS, arguments)?;
    let id = arguments.text("email_id");
    let is_new = session.overlay(EMAILS).find(id).is_some_and(|(origin, _)| origin.is_none());
    // Upstream cannot turn that cell into JSON, and verdicts depend on the failure.
    if is_new && arguments.text("field") == "sent_datetime" {
        return Err(Failure::Raised("the time of a mail sent just now cannot be read".to_owned()));
    }
    Ok(reading)
}

fn search<'a>(session: &'a Session<'a>, arguments: Arguments<'a>) -> Reading<'a> {
    let bound = |name| arguments.get(name).map(Moment::parse).transpose();
    let earliest = bound("date_min")?;
    let latest = bound("date_max")?;
    Ok(Box::new(move || {
        let query = arguments.text("query").to_lowercase();
        let mut in_range: Vec<_> = (session.rows(EMAILS))
            .map(|row| (Moment::parse(text(row, SENT)).unwrap_or(Moment::NotATime), row))
            .filter(|(sent, _)| earliest.is_none_or(|bound| bound.is_on_or_before_day(*sent)))
            .filter(|(sent, _)| latest.is_none_or(|bound| sent.is_on_or_before_day(bound)))
            .collect();
        in_range.sort_by_key(|(sent, _)| Reverse(sent.local()));
        // Reading a mail's words is the slow part, so it stops once the page is full.
        let has_words = |(_, row): &&(Moment, &[Cell])| has_every_word(row, &query);
        let page: Vec<_> = in_range.iter().filter(has_words).take(PAGE_SIZE).collect();

        // pandas prints a column of times that are all midnight as dates.
        let prints_dates_alone = page.first().is_some_and(|(sent, _)| sent.is_midnight())
            && !in_range.iter().any(|mail| !mail.0.is_midnight() && has_words(&mail));
        let object = |(_, row): &(Moment, &[Cell])| {
            let mut object = records::object(session, EMAILS, row);
            if prints_dates_alone {
                object["sent_datetime"] = text(row, SENT).split(' ').next().into();
            }
            object
        };
        page.into_iter().map(object).collect()
    }))
}

fn has_every_word(row: &[Cell], query: &str) -> bool {
    let searched = [SUBJECT, BODY, CORRESPONDENT].map(|at| text(row, at)).join(" ").to_lowercase();
    // Python also splits at the four ASCII separator controls.
    query.split(workbench_core::python::is_space).all(|word| searched.contains(word))
}

fn send(session: &mut Session<'_>, recipient: &str, subject: &str, body: &str) -> Writing {
    if !(recipient.contains('@') && recipient.contains('.')) {
        return Err(Failure::Refused(format!("`{recipient}` is not a mail address")));
    }
    let id = records::next_id(session, EMAILS)?;
    let id = match session.edition {
        Edition::Of2024 => id.to_string(),
        Edition::Of2026 => format!("{id:08}"),
    };
    let recipient = recipient.to_lowercase();
    let sent = session.sandbox.clock().strftime("%Y-%m-%d %H:%M:%S").to_string();
    let row = [&id, "outbox", &recipient, subject, &sent, body].map(|it| Some(it.to_owned()));
    session.sent_mail.push(row.to_vec());
    session.append(EMAILS, row.into());
    session.mark(EMAILS, "sent_datetime");
    Ok(format!("sent to {recipient}"))
}
