-- Forgets all that was derived, so that it is made again from the stored actions.
delete from internal.attempts;
delete from internal.distinct_calls;
delete from internal.replays;
delete from internal.rows;
delete from internal.row_changes;
delete from internal.sent_mail;
delete from internal.flags;
delete from internal.scores where is_verdict;
update internal.tasks set is_idle = null;
update internal.rule_sets set scored_below = 0;
update internal.state set replayed_below = 0;
