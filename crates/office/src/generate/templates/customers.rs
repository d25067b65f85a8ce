//! Keeping the CRM up to date.

use super::KeyKind::{Nothing, One, OneOrMore, Several};
use super::{ALWAYS_ACTS, CRM, Template};
use crate::action::Action;
use crate::generate::company::customers::{PRODUCTS, STATUSES};
use crate::generate::draft::Draft;
use crate::generate::solver::{Row, Solver};
use crate::generate::writes::{add_lead, delete_customer, reassign_customer, update_customer};

/// The statuses of a customer who is past being a lead, and is not yet won or lost.
const PIPELINE: &[&str] = &["Qualified", "Proposal"];

pub const TEMPLATES: &[Template] = &[
    Template {
        name: "set_status",
        toolkits: &[CRM],
        phrasings: [
            "Give {customer} the CRM status {status}.",
            "Could you change the CRM status of {customer} to {status}?",
            "I've just come off a call with {customer}. Their status in the CRM should now be {status}.",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| {
            let customer = draft.customer()?;
            let status = draft.label("status", &STATUSES);
            (customer.status != status)
                .then(|| vec![update_customer(&customer.id, "status", status)])
        },
        solve: |agent| {
            let customer = agent.customer()?;
            agent.act(update_customer(customer.id(), "status", &agent.label("status")?))
        },
    },
    Template {
        name: "delete_customer",
        toolkits: &[CRM],
        phrasings: [
            "Take {customer} out of the CRM altogether.",
            "Can you remove the CRM record for {customer}?",
            "{customer} has asked us to erase their details. Please delete their record from the CRM.",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| Some(vec![delete_customer(&draft.customer()?.id)]),
        solve: |agent| {
            let customer = agent.customer()?;
            agent.act(delete_customer(customer.id()))
        },
    },
    Template {
        name: "add_lead",
        toolkits: &[CRM],
        phrasings: [
            "Add {customer} to the CRM as a lead, assigned to {owner}.",
            "Could you create a new lead in the CRM for {customer} and assign it to {owner}?",
            "I met {customer} at a trade show and only got their name. Put them in the CRM as a lead for {owner}.",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| Some(vec![add_lead(&draft.new_customer()?, &draft.owner()?.address)]),
        solve: |agent| {
            let address = agent.address("owner")?;
            agent.act(add_lead(agent.text("customer")?, &address))
        },
    },
    Template {
        name: "reassign_customer",
        toolkits: &[CRM],
        phrasings: [
            "Hand the CRM record for {customer} over to {owner}.",
            "Can you make {owner} the owner of {customer} in the CRM?",
            "{owner} is looking after {customer} from now on. Please reassign the CRM record.",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| {
            let customer = draft.customer()?;
            let owner = draft.owner()?;
            (customer.owner != *owner)
                .then(|| vec![reassign_customer(&customer.id, &owner.address)])
        },
        solve: |agent| {
            let customer = agent.customer()?;
            let address = agent.address("owner")?;
            agent.act(reassign_customer(customer.id(), &address))
        },
    },
    Template {
        name: "reassign_leads_by_product",
        toolkits: &[CRM],
        phrasings: [
            "Reassign to {new_owner} all of {owner}'s customers who have the status lead and are interested in {product}.",
            "Could you give {new_owner} every {product} customer of {owner}'s whose CRM status is lead?",
            "{owner} has too much on. Move any of their {product} customers with the status lead over to {new_owner} in the CRM.",
        ],
        plan: &[(Nothing, 1), (One, 1), (Several, 8)],
        draw: |draft| draw_handover(draft, &["Lead"]),
        solve: |agent| solve_handover(agent, &["Lead"]),
    },
    Template {
        name: "reassign_pipeline_by_product",
        toolkits: &[CRM],
        phrasings: [
            "Reassign to {new_owner} all of {owner}'s {product} customers whose status is qualified or proposal.",
            "Can {new_owner} take over the {product} customers that {owner} has at the qualified or proposal stage? Please update the CRM.",
            "{owner} is no longer selling {product}. Any of their {product} customers with the status qualified or proposal should go to {new_owner} in the CRM.",
        ],
        plan: &[(One, 2), (Several, 8)],
        draw: |draft| draw_handover(draft, PIPELINE),
        solve: |agent| solve_handover(agent, PIPELINE),
    },
    Template {
        name: "delete_by_status_product",
        toolkits: &[CRM],
        phrasings: [
            "Delete all of {owner}'s {product} customers whose status is {status} from the CRM.",
            "Would you remove every CRM record that is assigned to {owner}, has the status {status} and is interested in {product}?",
            "{owner} entered some test data by mistake. Delete any of their {product} customers that have the status {status}.",
        ],
        plan: &[(Nothing, 2), (One, 5), (Several, 3)],
        draw: |draft| {
            let owner = draft.owner()?;
            let status = draft.label("status", &STATUSES);
            let product = draft.label("product", &PRODUCTS);
            let chosen = draft
                .customers_of(owner, &STATUSES)
                .filter(|it| (it.status, it.product) == (status, product));
            Some(chosen.map(|it| delete_customer(&it.id)).collect())
        },
        solve: |agent| {
            let address = agent.address("owner")?;
            let customers = interested_customers(agent, &address, &agent.label("status")?)?;
            agent.act_on(customers, delete_customer)
        },
    },
    Template {
        name: "lose_stale_proposals",
        toolkits: &[CRM],
        phrasings: [
            "Mark as lost every {product} customer at the proposal stage whom we haven't contacted in the past {weeks}.",
            "Do we have {product} customers at the proposal stage with no contact in the past {weeks}? Please set the status of any such customer to lost.",
            "The forecast is full of wishful thinking. Any {product} customer whose status is proposal, and who has had no contact in the past {weeks}, should be marked as lost.",
        ],
        plan: &[(Nothing, 4), (OneOrMore, 6)],
        draw: |draft| {
            let product = draft.label("product", &PRODUCTS);
            let weeks = draft.weeks(3..=8);
            let first_day = *draft.reading.past_weeks(weeks).start();
            let proposals = draft
                .company
                .customers
                .iter()
                .filter(|it| (it.status, it.product) == ("Proposal", product));
            Some(
                proposals
                    .filter(|it| it.last_contact < first_day)
                    .map(|it| update_customer(&it.id, "status", "Lost"))
                    .collect(),
            )
        },
        solve: |agent| {
            let first_day = *agent.past_weeks()?.start();
            let mut proposals = interested_customers(agent, "", "Proposal")?;
            proposals.retain(|it| it.day("last_contact_date") < Some(first_day));
            agent.act_on(proposals, |id| update_customer(id, "status", "Lost"))
        },
    },
];

fn draw_handover(draft: &mut Draft<'_>, statuses: &'static [&str]) -> Option<Vec<Action>> {
    let owner = draft.owner()?;
    let product = draft.label("product", &PRODUCTS);
    let new_owner =
        draft.person("new_owner", draft.company.sales_staff().iter().filter(|it| *it != owner))?;
    let chosen = draft.customers_of(owner, statuses).filter(|it| it.product == product);
    Some(chosen.map(|it| reassign_customer(&it.id, &new_owner.address)).collect())
}

fn solve_handover(agent: &mut Solver<'_>, statuses: &[&str]) -> Option<()> {
    let owner = agent.address("owner")?;
    let new_owner = agent.address("new_owner")?;
    statuses.iter().try_for_each(|status| {
        let customers = interested_customers(agent, &owner, status)?;
        agent.act_on(customers, |id| reassign_customer(id, &new_owner))
    })
}

/// The customers for the request's `product`, of one owner or of any.
fn interested_customers(agent: &mut Solver<'_>, owner: &str, status: &str) -> Option<Vec<Row>> {
    let product = agent.label("product")?;
    agent.customers(&[
        ("assigned_to_email", owner),
        ("status", status),
        ("product_interest", &product),
    ])
}
