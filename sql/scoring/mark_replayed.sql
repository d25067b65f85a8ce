update internal.state set replayed_below = next_id;
update internal.rule_sets set scored_below = (select next_id from internal.state) where source is null;
