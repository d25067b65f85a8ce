//! The `customer_relationship_manager` toolkit.

use super::records::{self, contains_capitals, try_retain};
use super::table::cell;
use super::tool::{Arguments, Handler, Parameter, Reading, Writing, one_of, optional, required};
use super::{Cell, Failure, Session, Table, Tool};

const CUSTOMERS: Table = Table::Customers;

const STATUSES: &[&str] = &["Qualified", "Won", "Lost", "Lead", "Proposal"];
const PRODUCTS: &[&str] = &["Software", "Hardware", "Services", "Consulting", "Training"];

/// The columns that a search matches as text. Their order decides which rows reach a filter, and so whether an empty cell raises.
const SEARCHED: [&str; 5] =
    ["customer_name", "customer_email", "product_interest", "status", "assigned_to_email"];

const CUSTOMER_ID: Parameter = required("customer_id", "The customer's eight-digit id.");
const STATUS: &str = "One of `Lead`, `Qualified`, `Proposal`, `Won`, `Lost`.";
const PRODUCT: &str = "One of `Software`, `Hardware`, `Services`, `Consulting`, `Training`.";

pub const TOOLS: &[Tool] = &[
    Tool {
        name: "customer_relationship_manager.search_customers",
        description: "Finds customers that match every value given, in any letter case. Give at \
                      least one. Only the first 5 matches are returned, so narrow the search to \
                      see the rest.",
        parameters: &[
            optional("customer_name", "Text in the customer's name."),
            optional("customer_email", "Text in the customer's address."),
            optional("product_interest", PRODUCT),
            optional("status", STATUS),
            optional("assigned_to_email", "Text in the address of the customer's owner."),
            optional("last_contact_date_min", "Last contacted on or after this `YYYY-MM-DD`."),
            optional("last_contact_date_max", "Last contacted on or before this `YYYY-MM-DD`."),
            optional("follow_up_by_min", "Follow-up due on or after this `YYYY-MM-DD`."),
            optional("follow_up_by_max", "Follow-up due on or before this `YYYY-MM-DD`."),
        ],
        handler: Handler::Read(search),
    },
    Tool {
        name: "customer_relationship_manager.add_customer",
        description: "Adds a customer and returns the new id.",
        parameters: &[
            required("customer_name", "The customer's full name."),
            required("assigned_to_email", "The address of the colleague who owns the customer."),
            required("status", STATUS),
            optional("customer_email", "The customer's address."),
            optional("customer_phone", "The customer's phone number."),
            optional("last_contact_date", "The last contact, as `YYYY-MM-DD`."),
            optional("product_interest", PRODUCT),
            optional("notes", "Free text."),
            optional("follow_up_by", "When to follow up, as `YYYY-MM-DD`."),
        ],
        handler: Handler::Write(add),
    },
    Tool {
        name: "customer_relationship_manager.update_customer",
        description: "Changes one field of a customer.",
        parameters: &[
            CUSTOMER_ID,
            required(
                "field",
                "One of `customer_name`, `assigned_to_email`, `status`, `customer_email`, \
                 `customer_phone`, `last_contact_date`, `product_interest`, `notes`, `follow_up_by`.",
            ),
            required("new_value", "What the field should hold, as for `add_customer`."),
        ],
        handler: Handler::Write(update),
    },
    Tool {
        name: "customer_relationship_manager.delete_customer",
        description: "Deletes a customer.",
        parameters: &[CUSTOMER_ID],
        handler: Handler::Write(|session, arguments| {
            records::delete(session, CUSTOMERS, arguments)
        }),
    },
];

fn search<'a>(session: &'a Session<'a>, arguments: Arguments<'a>) -> Reading<'a> {
    arguments.require_any()?;
    records::first_page(session, CUSTOMERS, false, move || matching(session, arguments))
}

/// Whether the customer has an empty cell that can make a search raise.
pub fn is_malformed(customer: &[Cell]) -> bool {
    SEARCHED
        .iter()
        .filter_map(|name| CUSTOMERS.position(name))
        .any(|at| cell(customer, at).is_none())
}

fn matching<'a>(
    session: &'a Session<'a>,
    arguments: Arguments<'a>,
) -> Result<Vec<&'a [Cell]>, Failure> {
    let mut customers: Vec<_> = session.rows(CUSTOMERS).collect();
    for name in SEARCHED {
        let (Some(wanted), Some(at)) = (arguments.get(name), CUSTOMERS.position(name)) else {
            continue;
        };
        let wanted = wanted.to_uppercase();
        try_retain(&mut customers, |row| match cell(row, at) {
            Some(value) => Ok(contains_capitals(value, &wanted)),
            None => Err(Failure::Raised(format!("cannot search by `{name}`: a customer has none"))),
        })?;
    }
    for name in ["last_contact_date", "follow_up_by"] {
        let Some(at) = CUSTOMERS.position(name) else { continue };
        if let Some(first) = arguments.get(&format!("{name}_min")) {
            customers.retain(|row| cell(row, at).is_some_and(|date| date >= first));
        }
        if let Some(last) = arguments.get(&format!("{name}_max")) {
            customers.retain(|row| cell(row, at).is_some_and(|date| date <= last));
        }
    }
    Ok(customers)
}

fn add(session: &mut Session<'_>, arguments: Arguments<'_>) -> Writing {
    let fields = &CUSTOMERS.columns()[1..];
    let cell_for = |field: &str| -> Cell {
        let default = (field == "notes").then_some("");
        arguments.passed(field).or(default).map(|value| stored(field, value))
    };
    let id = records::create(session, CUSTOMERS, fields.iter().map(|field| cell_for(field)))?;
    for field in fields.iter().filter(|field| cell_for(field).is_none()) {
        session.mark(CUSTOMERS, field);
    }
    Ok(id)
}

fn update(session: &mut Session<'_>, arguments: Arguments<'_>) -> Writing {
    let field = arguments.text("field");
    let value = arguments.text("new_value");
    match field {
        "status" => one_of(field, value, STATUSES)?,
        "product_interest" => one_of(field, value, PRODUCTS)?,
        _ => {}
    }
    records::update(session, CUSTOMERS, arguments, &stored(field, value))
}

/// The value as the field stores it.
fn stored(field: &str, value: &str) -> String {
    match field {
        "customer_email" | "assigned_to_email" => value.to_lowercase(),
        _ => value.to_owned(),
    }
}
