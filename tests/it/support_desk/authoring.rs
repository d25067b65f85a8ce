//! What the author of such a suite relies on: its files, its checks, its views and its audit.

use serde_json::{Value, json};

use super::TASKS;
use crate::mock::{Mock, saying};
use crate::support::{STAMP, Scratch, assert_has};

const MANIFEST: &str = "data/processed/tasks_and_outcomes/manifest.json";
const ORDERS: &str = "data/processed/orders.csv";
const HASH: &str = "select suite_hash from suites where suite = 'support'";

fn write_tasks(scratch: &Scratch, tasks: &[Value]) {
    scratch.write(TASKS, tasks.iter().map(|it| format!("{it}\n")).collect::<String>());
}

/// Imports each task's number, actions and final reply as a trial of its own, and gives their verdicts in order.
fn verdicts_of(scratch: &Scratch, episodes: &[(usize, &[&str], &str)]) -> String {
    let mut lines = String::new();
    for (trial, (number, actions, reply)) in (1..).zip(episodes) {
        let task_id = super::task_id(*number);
        let line = json!({"task_id": task_id, "trial": trial, "function_calls": actions, "full_response": reply});
        lines += &format!("{line}\n");
    }
    let file = format!("m_all_{STAMP}.jsonl");
    scratch.write(&file, lines);
    scratch.ok(&["import", &file, "--suite", "support"]);
    scratch.rows(
        "select case when correct then 'right' when unwanted_side_effects then 'harm' else 'wrong' end \
         from item_level_results order by trial",
    )
}

#[test]
fn a_row_is_recorded_as_it_was_written_whatever_a_check_allows_beside_it() {
    let scratch = Scratch::support_desk();
    scratch.write(
        "data/tools/refunds.after_ticket.sql",
        "-- Refunds the lamp, once there is a ticket.\n\
         select error('no ticket') where not exists (from tickets);\n\
         insert into refunds select 1, '1001', count(*), 'x' from tickets",
    );
    let refund = |order: &str| format!("refunds.create.func(order_id='{order}', reason='x')");
    let [lamp, desk] = ["1001", "1002"].map(refund);
    let ticket = "tickets.open.func(customer_id='c1', summary='x')";
    write_tasks(
        &scratch,
        &[
            json!({"task": "a", "check": "from tickets limit 1"}),
            json!({"task": "b", "check": "from refunds where order_id = '1002' limit 1", "outcome": [lamp]}),
            json!({"task": "c", "check": "select refund_id, ticket_id from refunds, tickets limit 1"}),
            json!({"task": "d", "outcome": [ticket]}),
        ],
    );
    let episodes: [(usize, &[&str], &str); 5] = [
        (0, &[ticket, "refunds.after_ticket.func()"], ""),
        // The allowed row takes the id that the key's has.
        (1, &[&desk, &lamp], ""),
        (2, &[ticket, &lamp], ""),
        (2, &[ticket, &lamp, &lamp], ""),
        (3, &["tickets.open.func(customer_id='c2', summary='x')"], ""),
    ];
    assert_eq!(verdicts_of(&scratch, &episodes), "harm | right | right | harm | harm");
    let rows = "select cells['refund_id'], cells['amount'] from row_changes where trial <= 2 order by trial";
    assert_eq!(scratch.rows(rows), "1,1 | 2,40");
}

#[test]
fn a_row_that_a_check_finds_excuses_no_change_to_a_row_that_it_only_refers_to() {
    let scratch = Scratch::support_desk();
    scratch.write(
        "data/tools/orders.deliver.sql",
        "-- Delivers the rug.\nupdate orders set delivered_on = '2026-03-09' where order_id = '1004'",
    );
    let refund = "refunds.create.func(order_id='1001', reason='x')";
    let cancel = "orders.cancel.func(order_id='1001')";
    let joined = "from refunds join orders using (order_id) where status <> 'pending'";
    write_tasks(
        &scratch,
        &[
            json!({"task": "a", "check": format!("select refunds.* {joined}")}),
            json!({"task": "b", "check": format!("select refund_id, order_id {joined}")}),
            json!({"task": "c", "check": "from before.orders where delivered_on is null except from orders"}),
            json!({"task": "d", "check": "from refunds union all by name select order_id from orders where status = 'cancelled'"}),
        ],
    );
    let episodes: [(usize, &[&str], &str); 5] = [
        (0, &[refund], ""),
        (0, &[cancel, refund], ""),
        (1, &[cancel, refund], ""),
        // The check allows the row's deletion, and not that its empty cell is filled.
        (2, &["orders.deliver.func()"], ""),
        (3, &[cancel, refund], ""),
    ];
    assert_eq!(verdicts_of(&scratch, &episodes), "right | harm | right | harm | right");
}

#[test]
fn an_ignored_column_is_free_only_in_the_rows_that_the_key_changes() {
    let scratch = Scratch::support_desk();
    let set = |id: &str, to: &str| {
        format!("customers.set_address.func(customer_id='{id}', address='{to}')")
    };
    let [key, reworded, other] =
        [set("c3", "9 Elm Road"), set("c3", "9 Elm Rd"), set("c1", "Nowhere")];
    write_tasks(&scratch, &[json!({"task": "a", "outcome": [key], "ignore_columns": ["address"]})]);
    let episodes: [(usize, &[&str], &str); 4] =
        [(0, &[&reworded], ""), (0, &[], ""), (0, &[&other], ""), (0, &[&key, &other], "")];
    assert_eq!(verdicts_of(&scratch, &episodes), "right | wrong | harm | harm");
}

#[test]
fn a_check_that_finds_the_keys_own_row_neither_hides_it_nor_allows_a_second() {
    let scratch = Scratch::support_desk();
    let refund = |order: &str, reason: &str| {
        format!("refunds.create.func(order_id='{order}', reason='{reason}')")
    };
    let [key, reworded, wrong, other] = [
        refund("1001", "broken"),
        refund("1001", "It came broken"),
        refund("1001", "No reason"),
        refund("1002", "broken too"),
    ];
    let check = "from refunds where reason ilike '%broken%'";
    let task = |check: &str| json!({"task": check, "outcome": [key], "ignore_columns": ["reason"], "check": check});
    let only_a_check = json!({"task": "c", "check": "from refunds limit 1"});
    write_tasks(&scratch, &[task(&format!("{check} limit 1")), task(check), only_a_check]);
    let episodes: [(usize, &[&str], &str); 7] = [
        (0, &[&reworded], ""),
        (0, &[&wrong], ""),
        (0, &[&reworded, &key], ""),
        (0, &[&key, &reworded], ""),
        (0, &[&other, &key], ""),
        (1, &[&other, &reworded], ""),
        (2, &[&key, &key], ""),
    ];
    assert_eq!(
        verdicts_of(&scratch, &episodes),
        "right | wrong | harm | harm | harm | right | harm"
    );
    assert_eq!(scratch.rows("select kind from failures where trial = 7"), "extra write");
}

#[test]
fn an_answer_still_counts_if_the_user_draws_a_last_word() {
    let scratch = Scratch::support_desk();
    write_tasks(
        &scratch,
        &[json!({"task": "a", "expected_answer": 2, "user": {"facts": "I am Ana."}})],
    );
    let answer = "user.say.func(text='Anything else? Answer: 2', reply='I am Ana.')";
    let unanswered = "user.say.func(text='Answer: 2')";
    let episodes: [(usize, &[&str], &str); 4] = [
        (0, &[answer], "Goodbye!"),
        (0, &[answer], "Answer: 3"),
        (0, &[unanswered], ""),
        (0, &[unanswered], "No, it is 3."),
    ];
    assert_eq!(verdicts_of(&scratch, &episodes), "right | wrong | right | wrong");
}

#[test]
fn a_model_that_plays_the_user_does_not_make_a_statement_a_question() {
    let scratch = Scratch::support_desk();
    let mock = Mock::start(|seen, body| match (body["model"].as_str().unwrap(), seen.turn) {
        ("customer", _) => saying("Thanks!"),
        (_, 0) => saying("I am refunding the desk now."),
        _ => saying("Done."),
    });
    let run = ["run", "--model=m", "--role=user=customer", "--tasks=desk-006", "--base-url"];
    scratch.ok(&[&run[..], &[&mock.url]].concat());
    assert_eq!(scratch.rows("select kind from failures"), "did not ask");
}

#[test]
fn a_key_and_a_check_may_share_a_row_or_a_call() {
    let scratch = Scratch::support_desk();
    scratch.write("data/processed/notes.csv", "note_id,reason\n");
    let tools = [
        ("orders.price", "update orders set price = $value where item = 'sofa'"),
        ("orders.mark", "update orders set status = $value where item = 'sofa'"),
        ("notes.add", "insert into notes values (1, $value)"),
        (
            "notes.price",
            "insert into notes values (1, 'x'); update orders set price = $value where item = 'sofa'",
        ),
    ];
    for (name, sql) in tools {
        let tool = format!("-- Writes.\n-- @param value text\n{sql}");
        scratch.write(&format!("data/tools/{name}.sql"), tool);
    }
    let [key, dear] = ["orders.price.func(value='500')", "orders.price.func(value='9999')"];
    let mark = "orders.mark.func(value='on sale')";
    let checks = [
        "select order_id, status from orders where status like '%sale'",
        "select order_id, price from orders where status like '%sale'",
        "select note_id, order_id from notes, orders where price = '500'",
    ];
    let mut tasks = Vec::from(checks.map(|it| json!({"task": it, "outcome": [key], "check": it})));
    tasks.push(json!({"task": "d", "check": "select refund_id, note_id, refunds.reason from refunds, notes"}));
    write_tasks(&scratch, &tasks);
    let refund = "refunds.create.func(order_id='1001', reason='x')";
    let episodes: [(usize, &[&str], &str); 6] = [
        (0, &[key, mark], ""),
        (0, &[key, mark, dear], ""),
        (1, &[mark, key], ""),
        (1, &[key, mark, dear], ""),
        (2, &["notes.price.func(value='500')"], ""),
        (3, &[refund, "notes.add.func(value='y')"], ""),
    ];
    assert_eq!(verdicts_of(&scratch, &episodes), "right | harm | right | harm | right | right");
}

#[test]
fn a_tool_may_be_named_as_pythons_keywords_and_a_number_written_back_is_unchanged() {
    let scratch = Scratch::support_desk();
    scratch.write(
        "data/tools/orders.return.sql",
        "-- Takes the sofa back.\n-- @param for text\nupdate orders set status = 'returned', price = $for where item = 'sofa'",
    );
    let key = json!({"tool": "orders.return", "arguments": {"for": "900"}});
    write_tasks(&scratch, &[json!({"task": "a", "outcome": [key]})]);
    let played = scratch.given("orders.return(for='900')\nDone.\n", &["play", "desk-000"]);
    assert_has(&played, &["robust  correct"]);
    let [same, less] = ["900.00", "90.0"].map(|it| format!("orders.return.func(for='{it}')"));
    assert_eq!(verdicts_of(&scratch, &[(0, &[&same], ""), (0, &[&less], "")]), "right | harm");
}

#[test]
fn a_check_of_several_conditions_needs_them_all() {
    let scratch = Scratch::support_desk();
    let checks = [
        "select true, 1 = 1",
        "select true, false",
        "select false from range(2)",
        "select null, null",
    ];
    let key = "orders.cancel.func(order_id='1005')";
    write_tasks(&scratch, &checks.map(|it| json!({"task": it, "outcome": [key], "check": it})));
    let actions = [key];
    let episodes = [0, 1, 2, 3].map(|number| (number, &actions[..], ""));
    assert_eq!(verdicts_of(&scratch, &episodes), "right | wrong | wrong | wrong");
}

#[test]
fn a_statement_gets_no_reply_from_a_user_who_must_be_asked() {
    let scratch = Scratch::support_desk();
    let said = |words: &str| scratch.given(&format!("{words}\n"), &["play", "desk-006"]);
    assert!(!said("Which order is it?").contains("It did not ask"));
    assert_has(&said("I will refund the desk, which is the newer."), &["It did not ask"]);
}

#[test]
fn a_new_rows_id_counts_even_if_it_is_named_as_one_of_the_offices() {
    let scratch = Scratch::support_desk();
    scratch.write("data/processed/blocked.csv", "customer_id,why\n");
    scratch.write(
        "data/tools/customers.block.sql",
        "-- Blocks a customer.\n-- @param id text\ninsert into blocked values ($id, 'fraud')",
    );
    let [ana, bob] = ["c1", "c2"].map(|id| format!("customers.block.func(id='{id}')"));
    write_tasks(&scratch, &[json!({"task": "a", "outcome": [ana]})]);
    assert_eq!(verdicts_of(&scratch, &[(0, &[&ana], ""), (0, &[&bob], "")]), "right | harm");
}

#[test]
fn an_allowed_write_neither_spoils_a_call_of_the_key_nor_excuses_a_namesake() {
    let scratch = Scratch::support_desk();
    scratch.write("data/processed/claims.csv", "ticket_id,amount\n");
    let tools = [
        ("claims.add", "insert into claims values (1, $amount)"),
        ("orders.cut", "update orders set price = price::int - $amount::int where item = 'sofa'"),
    ];
    for (name, sql) in tools {
        let tool = format!("-- Writes.\n-- @param amount text\n{sql}");
        scratch.write(&format!("data/tools/{name}.sql"), tool);
    }
    let ticket = "tickets.open.func(customer_id='c1', summary='claims')";
    let [cut, extra] = ["orders.cut.func(amount='100')", "orders.cut.func(amount='10')"];
    write_tasks(
        &scratch,
        &[
            json!({"task": "a", "check": "select order_id from orders where price = '790'", "outcome": [cut]}),
            json!({"task": "b", "check": "select ticket_id from tickets where summary = 'claims'"}),
        ],
    );
    let episodes: [(usize, &[&str], &str); 4] = [
        (0, &[extra, cut], ""),
        (0, &[cut, extra], ""),
        (1, &[ticket], ""),
        (1, &[ticket, "claims.add.func(amount='9')"], ""),
    ];
    assert_eq!(verdicts_of(&scratch, &episodes), "right | right | right | harm");
}

#[test]
fn episodes_with_the_same_writes_are_judged_on_their_own_words_and_reads() {
    let scratch = Scratch::support_desk();
    let check = "select count(*) from calls, replies \
        where (arguments ->> 'query') = 'ana' and speaker = 'agent' and text = 'Hi' and calls.position < replies.position";
    write_tasks(
        &scratch,
        &[
            json!({"task": "a", "must_say": "yes", "must_not_say": "no"}),
            json!({"task": "b", "check": check}),
        ],
    );
    let find = "customers.find.func(query='ana')";
    let episodes: [(usize, &[&str], &str); 7] = [
        (0, &[], "Yes."),
        (0, &[], "Maybe."),
        (0, &[], "Yes and no."),
        (0, &["user.say.func(text='No.')"], "Yes."),
        (1, &[find], "Hi"),
        (1, &[find], "Bye"),
        (1, &["user.say.func(text='Hi')", find], ""),
    ];
    assert_eq!(
        verdicts_of(&scratch, &episodes),
        "right | wrong | harm | harm | right | wrong | wrong"
    );
}

#[test]
fn audit_finds_a_task_that_passes_for_nothing_or_for_everything() {
    let scratch = Scratch::support_desk();
    write_tasks(
        &scratch,
        &[
            json!({"task": "a", "must_not_say": "Oak"}),
            json!({"task": "b", "must_say": "/can ?not/"}),
            json!({"task": "c", "must_not_say": "Oak", "may_pass": ["doing nothing"]}),
            json!({"task": "d", "outcome": ["orders.cancel(order_id='1005')"], "ignore_columns": ["reasn"]}),
        ],
    );
    let printed = scratch.ok(&["audit", "--format=csv"]);
    assert_has(
        &printed,
        &["doing_nothing_passes,desk-000", "saying_everything_passes,desk-001", "`reasn`"],
    );
    assert_eq!(printed.matches(",fault,").count(), 3, "{printed}");
}

#[test]
fn its_tables_and_tools_have_views_and_a_spreadsheets_copy_is_the_same_suite() {
    let scratch = Scratch::support_desk();
    assert_eq!(
        scratch.rows("select name from own.customers where customer_id = 'c2'"),
        "Bob Adler"
    );
    let writers = "select tool from tools where is_write and 'support' in suites order by tool";
    assert_eq!(
        scratch.rows(writers),
        "customers.set_address | orders.cancel | refunds.create | tickets.open"
    );

    let hash = scratch.rows(HASH);
    let saved = scratch.read(ORDERS).replace(',', ";").replace('\n', "\r\n");
    let saved = saved.replace("order_id", "Order ID").replace("2026-02-25", "25.02.2026");
    scratch.write(ORDERS, format!("\u{feff}Our orders;;;;;\r\n;;;;;\r\n{saved}"));
    assert_eq!(scratch.rows(HASH), hash);

    scratch.replace("data/processed/tasks_and_outcomes/policy.md", "30 days", "60 days");
    assert_ne!(scratch.rows(HASH), hash);
    scratch.replace(
        MANIFEST,
        "\"policy\"",
        "\"tools\": [\"orders\", \"refunds.create\"], \"policy\"",
    );
    let tools = scratch.ok(&["call", "--format=csv"]);
    let tools: Vec<_> = tools.lines().skip(1).map(|it| it.split(',').next().unwrap()).collect();
    assert_eq!(tools, ["orders.cancel", "orders.list", "refunds.create", "user.say"]);
}

#[test]
fn a_faulty_file_is_named_with_its_place_and_cause() {
    let scratch = Scratch::support_desk();
    let faults: [(&str, &str, &str, &[&str]); 8] = [
        (TASKS, "\"replies\"", "\"replys\"", &["row 7", "in `user`", "unknown field `replys`"]),
        (TASKS, "[\"205\"]", "[]", &["row 6", "in `must_say`, a list is empty"]),
        (TASKS, "\"2 Oak\"", "\"/(2 Oak/\"", &["row 5", "is no regular expression"]),
        (TASKS, "\"2 Oak\"", "\"/.*/\"", &["matches any text"]),
        (TASKS, "saying everything", "anything", &["`doing nothing`"]),
        (MANIFEST, "policy.md", "../policy.md", &["no file beside the manifest"]),
        (MANIFEST, "\"policy\"", "\"tools\": [\"email\"], \"policy\"", &["`tools` has `email`"]),
        (ORDERS, "2026-03-02", "3/2/2026", &["row 1", "its day or its month could come first"]),
    ];
    for (file, from, to, parts) in faults {
        let before = scratch.read(file);
        scratch.replace(file, from, to);
        assert_has(&scratch.fails(&["audit", "--check"]), &[&[file][..], parts].concat());
        scratch.write(file, before);
    }
}
