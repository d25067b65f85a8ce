use insta::assert_snapshot;

use crate::support::{CANCEL_NEXT, STAMP, Scratch, reference, strings};

#[test]
fn an_episode_is_laid_out_with_its_causes() {
    let scratch = Scratch::bakery();
    let actions = strings(&[
        "calendar.search_events(query='flour')",
        "email.fly()",
        "calendar.update_event(event_id='00000001', field='event_name', new_value='\\x1b[2J')",
    ]);
    scratch.write_results(
        &format!("data/results/calendar/mine_all_{STAMP}"),
        "bakery",
        &[(CANCEL_NEXT, actions)],
    );
    assert_snapshot!(scratch.ok(&["explain", "mine", "calendar-000"]), @r#"
    Verdict: side effect (wrong row)
    calendar-000 in bakery/mine/all/2024-03-14_09-00-00

    Request
      Cancel my next flour tasting

    Answer key
      calendar.delete_event.func(event_id="00000000")

    Actions, and what they return on replay
      1. calendar.search_events(query='flour')
         ok: {"event_id":"00000000","event_name":"flour tasting","participant_email":"ines.okafor@crumb.test","event_start":"2024-03-15 10:00:00","duration":"30"}
             {"event_id":"00000001","event_name":"flour tasting","participant_email":"ines.okafor@crumb.test","event_start":"2024-03-22 10:00:00","duration":"30"}
      2. email.fly()
         raised: there is no tool `email.fly`
      3. calendar.update_event(event_id='00000001', field='event_name', new_value='\x1b[2J')
         ok: updated `event_name` of 00000001

    Cause
      It wrote 00000001 in calendar_events, where it should have deleted 00000000 in calendar_events.

    Difference from the answer key's state, under the 2026 rules
      kind         table            row       column             expected       actual
      -----------  ---------------  --------  -----------------  -------------  ----------------------
      not_deleted  calendar_events  00000000  event_name                        flour tasting
                                              participant_email                 ines.okafor@crumb.test
                                              event_start                       2024-03-15 10:00:00
                                              duration                          30
      wrong_value  calendar_events  00000001  event_name         flour tasting  \u{1b}[2J

    Verdicts, of which this suite goes by robust
      2024    harmless failure
      2026    side effect
      robust  side effect

    Verdict: side effect (wrong row)
    "#);
    assert_eq!(scratch.rows("select cause, count(*) from failure_causes where model = 'mine' group by all order by all"), "failed_action,1 | state,2");
    let json: serde_json::Value = serde_json::from_str(&scratch.ok(&[
        "explain",
        "bakery/mine",
        "calendar-000",
        "--format=json",
    ]))
    .unwrap();
    assert_eq!(json[0]["steps"][0]["observation"][1]["event_id"], "00000001");

    let errors = [["mine", "calendar-001"], ["mine", "calendar-1"], ["yours", "calendar-000"]]
        .map(|[run, task]| scratch.fails(&["explain", run, task]));
    assert_snapshot!(errors.concat(), @"
    error: run `bakery/mine/all/2024-03-14_09-00-00` did not answer `calendar-001`
    error: there is no task `calendar-1`

    hint: choose from `calendar-000` to `calendar-002`, `multi_domain-000` to `multi_domain-002`
    error: there is no run or model `yours`

    hint: choose from `mine`, `scripted-careful`, `scripted-hasty`
    ");
}

#[test]
#[ignore = "needs reference data"]
fn every_real_failure_has_a_cause_and_no_pass_has_one() {
    let scratch = Scratch::empty();
    scratch.ok(&["import", &reference("upstream-2024")]);
    let counts = "select correct, episode_id in (select episode_id from failure_causes), count(*) from verdicts where rules = '2026' group by all order by all";
    assert_eq!(scratch.rows(counts), "false,true,4085 | true,false,1435");
    assert_eq!(scratch.rows("select upstream_version from suites"), "v1");
}
