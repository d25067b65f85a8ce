//! The `company_directory` toolkit.

use super::table::text;
use super::tool::{Arguments, Handler, Reading, required};
use super::{Failure, Session, Table, Tool};

pub const TOOLS: &[Tool] = &[Tool {
    name: "company_directory.find_email_address",
    description: "Lists the colleagues' mail addresses that contain a name.",
    parameters: &[required("name", "A first name or a surname, but not both.")],
    handler: Handler::Read(find),
}];

fn find<'a>(session: &'a Session<'a>, arguments: Arguments<'a>) -> Reading<'a> {
    let name = arguments.text("name").to_lowercase();
    let addresses = session.rows(Table::Directory).map(|row| text(row, 0));
    let found: Vec<_> = addresses.filter(|address| address.contains(&name)).collect();
    if found.is_empty() {
        return Err(Failure::Refused(format!("no address contains `{name}`")));
    }
    Ok(Box::new(move || found.into()))
}
