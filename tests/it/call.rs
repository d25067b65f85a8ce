use insta::assert_snapshot;

use crate::support::Scratch;

#[test]
fn calls_share_one_fresh_sandbox() {
    let output = Scratch::bakery().ok(&[
        "call",
        "--format=jsonl",
        "email.reply_email(email_id='00000000', body='Fine\nby me')",
        "email.search_emails.func(query='FINE ines')",
        "email.get_email_information_by_id(email_id='00000003', field='sent_datetime')",
        "calendar.search_events(query='Flour', time_min='2024-03-15 10:30:00', time_max='March 22, 2024')",
        "calendar.search_events(time_min='tomorrow')",
        "analytics.get_average_session_duration()",
        "analytics.get_visitor_information_by_id(visitor_id='0917')",
        "project_management.update_task(task_id='00000000', field='board', new_value='design')",
        "project_management.create_task(task_name='x', assigned_to_email='ines.okafor@crumb.test', list_name='Backlog', due_date='x', board='Design')",
        "customer_relationship_manager.add_customer(customer_name='Al', assigned_to_email='I@crumb.test', status='Lead')",
        "customer_relationship_manager.search_customers(customer_name='al')",
        "customer_relationship_manager.search_customers(product_interest='Training')",
        "company_directory.find_email_address(name='Rosa')",
        "calendar.delete_event()",
        "calendar.delete_event(id='1')",
        "__import__('os').system('true')",
    ]);
    assert_snapshot!(output, @r#"
    {"outcome":"ok","observation":"sent to ines.okafor@crumb.test"}
    {"outcome":"ok","observation":[{"email_id":"00000003","inbox/outbox":"outbox","sender/recipient":"ines.okafor@crumb.test","subject":"Rye prices","sent_datetime":"2024-03-14","body":"Fine\nby me"}]}
    {"outcome":"raised","observation":"the time of a mail sent just now cannot be read"}
    {"outcome":"ok","observation":[{"event_id":"00000000","event_name":"flour tasting","participant_email":"ines.okafor@crumb.test","event_start":"2024-03-15 10:00:00","duration":"30"}]}
    {"outcome":"raised","observation":"`tomorrow` is not a date; write `YYYY-MM-DD HH:MM:SS`"}
    {"outcome":"ok","observation":{"2024-03-12":40.0,"2024-03-13":14.5}}
    {"outcome":"ok","observation":[{"date_of_visit":"2024-03-13","visitor_id":"0917","page_views":"1","session_duration_seconds":"3","traffic_source":"referral","user_engaged":false}]}
    {"outcome":"refused","observation":"`board` must be one of `Back end`, `Front end`, `Design`, not `design`"}
    {"outcome":"refused","observation":"`ines.okafor@crumb.test` is not on a project team"}
    {"outcome":"ok","observation":"00000002"}
    {"outcome":"ok","observation":[{"customer_id":"00000002","assigned_to_email":"i@crumb.test","customer_name":"Al","customer_email":null,"customer_phone":null,"last_contact_date":null,"product_interest":null,"status":"Lead","follow_up_by":null,"notes":""}]}
    {"outcome":"raised","observation":"cannot search by `product_interest`: a customer has none"}
    {"outcome":"ok","observation":["rosa.tanaka@crumb.test"]}
    {"outcome":"refused","observation":"`event_id` is required"}
    {"outcome":"raised","observation":"`calendar.delete_event` has no parameter `id`; it takes `event_id`"}
    {"outcome":"raised","observation":"cannot read the action: it is not one call such as `toolkit.tool(name=\"value\")`"}
    "#);
}

#[test]
fn with_no_action_it_lists_the_tools() {
    assert_eq!(Scratch::empty().ok(&["call", "--format", "jsonl"]).lines().count(), 27);
}

#[test]
fn a_mail_beyond_the_page_decides_whether_times_are_shown() {
    let scratch = Scratch::bakery();
    let times_found = |subject: &str| {
        let send = format!("email.send_email(recipient='a@b.test', subject='{subject}', body='b')");
        let search = format!("email.search_emails(query='{subject}')");
        let mut arguments = vec!["call", "--format=jsonl"];
        arguments.extend([send.as_str(); 6]);
        arguments.push(&search);
        let output = scratch.ok(&arguments);
        ["\"2024-03-14\"", "\"2024-03-14 00:00:00\""].map(|it| output.matches(it).count())
    };
    assert_eq!(times_found("quince"), [5, 0]);
    // An older mail about rye was not sent at midnight.
    assert_eq!(times_found("rye"), [0, 5]);
}
