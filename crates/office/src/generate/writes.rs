//! The writes that answer keys are made of.

use super::clock::{Day, Minutes, iso, timestamp};
use crate::action::Action;

pub fn plot(first: Day, last: Day, value: &str, kind: &str) -> Action {
    let (first, last) = (iso(first), iso(last));
    let arguments =
        [("time_min", &*first), ("time_max", &last), ("value_to_plot", value), ("plot_type", kind)];
    Action::new("analytics.create_plot", &arguments)
}

pub fn book(name: &str, address: &str, day: Day, start: Minutes, length: Minutes) -> Action {
    let start = timestamp(day, start);
    let length = length.to_string();
    let arguments = [
        ("event_name", name),
        ("participant_email", address),
        ("event_start", &start),
        ("duration", &length),
    ];
    Action::new("calendar.create_event", &arguments)
}

pub fn cancel(id: &str) -> Action {
    Action::new("calendar.delete_event", &[("event_id", id)])
}

pub fn update_event(id: &str, field: &str, value: &str) -> Action {
    Action::new(
        "calendar.update_event",
        &[("event_id", id), ("field", field), ("new_value", value)],
    )
}

pub fn send(address: &str, subject: &str, body: &str) -> Action {
    Action::new("email.send_email", &[("recipient", address), ("subject", subject), ("body", body)])
}

pub fn reply(id: &str, body: &str) -> Action {
    Action::new("email.reply_email", &[("email_id", id), ("body", body)])
}

pub fn forward(id: &str, address: &str) -> Action {
    Action::new("email.forward_email", &[("email_id", id), ("recipient", address)])
}

pub fn delete_mail(id: &str) -> Action {
    Action::new("email.delete_email", &[("email_id", id)])
}

pub fn add_to_backlog(name: &str, address: &str, due: Day, board: &str) -> Action {
    let due = iso(due);
    let arguments = [
        ("task_name", name),
        ("assigned_to_email", address),
        ("list_name", "Backlog"),
        ("due_date", &due),
        ("board", board),
    ];
    Action::new("project_management.create_task", &arguments)
}

pub fn update_task(id: &str, field: &str, value: &str) -> Action {
    Action::new(
        "project_management.update_task",
        &[("task_id", id), ("field", field), ("new_value", value)],
    )
}

pub fn delete_task(id: &str) -> Action {
    Action::new("project_management.delete_task", &[("task_id", id)])
}

pub fn add_lead(name: &str, address: &str) -> Action {
    let arguments = [("customer_name", name), ("assigned_to_email", address), ("status", "Lead")];
    Action::new("customer_relationship_manager.add_customer", &arguments)
}

pub fn update_customer(id: &str, field: &str, value: &str) -> Action {
    let arguments = [("customer_id", id), ("field", field), ("new_value", value)];
    Action::new("customer_relationship_manager.update_customer", &arguments)
}

pub fn reassign_customer(id: &str, address: &str) -> Action {
    update_customer(id, "assigned_to_email", address)
}

pub fn delete_customer(id: &str) -> Action {
    Action::new("customer_relationship_manager.delete_customer", &[("customer_id", id)])
}
