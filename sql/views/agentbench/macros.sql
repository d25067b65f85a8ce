-- Each score is in percent, and is divided by the mean of the paper's first 27 models.
create or replace macro agentbench.overall_score(os, db, kg, dcg, ltp, hh, ws, wb) as
    (os / 10.8 + db / 13.0 + kg / 13.9 + dcg / 12.0 + ltp / 3.5 + hh / 13.0 + ws / 30.7 + wb / 11.6) / 8;

create or replace macro internal.agentbench_overall(release, os, db, kg, dcg, ltp, hh, ws, wb) as
    if(release = 'fc', (os + db + kg + hh + ws) / 5, agentbench.overall_score(os, db, kg, dcg, ltp, hh, ws, wb));

-- What one point in an environment adds to that.
create or replace macro internal.agentbench_weight(release, name) as internal.agentbench_overall(
    release, (name = 'os')::int, (name = 'db')::int, (name = 'kg')::int, (name = 'dcg')::int,
    (name = 'ltp')::int, (name = 'hh')::int, (name = 'ws')::int, (name = 'wb')::int
);

-- The starter suite has all eight environments, whichever release's protocol each is played in.
create or replace macro internal.agentbench_formula(suite, release) as if(suite = 'starter', 'v0.2', release);

-- v0.2 scores Database as the mean of three classes. Anything else has one.
create or replace macro internal.agentbench_class(release, environment, kind) as
    if(release = 'v0.2' and environment = 'db' and kind in ('INSERT', 'UPDATE', 'DELETE'), kind, 'SELECT');

create or replace macro internal.agentbench_environments(release) as
    if(release = 'fc', ['os', 'db', 'kg', 'hh', 'ws'], ['os', 'db', 'kg', 'dcg', 'ltp', 'hh', 'ws', 'wb']);

-- What an episode adds to its task set's score. FC's Web Shopping is a success rate, so a partial reward adds nothing.
create or replace macro internal.agentbench_score(release, environment, reward) as
    if(release = 'fc' and environment = 'ws', (reward >= 1)::double, reward);

-- These rows give FC's Web Shopping as a mean reward, so their overall scores do not compare with the others'.
create or replace macro internal.is_comparable(published_kind) as published_kind <> 'agent-trained';

create or replace macro internal.card_score(wins, games, damage, entries) as
    0.7 * wins / nullif(games, 0) + 0.3 * least(1, damage / (1600 * entries));

-- An episode's wins, games, damage and entries in the card game.
create or replace macro internal.card_totals(environment, result) as if(environment = 'dcg', [
    list_sum([try_cast(game ->> 'win_round' as double) for game in json_extract(result, '$.meta.*')]),
    list_sum([try_cast(game ->> 'test_times' as double) for game in json_extract(result, '$.meta.*')]),
    list_sum([try_cast(game ->> 'damage' as double) for game in json_extract(result, '$.meta.*')]),
    len(json_extract(result, '$.meta.*'))
], null);

create or replace macro internal.predicted_entities(result) as list_distinct(from_json(result -> 'predict', '["varchar"]'));

-- Only a whole word of a task set's name says what kind it is: `os-env_train` is for training, and `os-std-text` is not.
create or replace macro internal.agentbench_split(suite, task) as case
    when list_contains(regexp_split_to_array(lower(task), '[^a-z]+'), 'dev') then 'dev'
    when starts_with(suite, 'starter-') or list_has_any(regexp_split_to_array(lower(task), '[^a-z]+'), ['train', 'training', 'ext']) then 'other'
    else 'std'
end;

-- What is left of a text whichever way a client spaced or quoted it.
create or replace macro internal.letters(text) as regexp_replace(lower(text), '[^\pL\pN]+', '', 'g');

-- AgentBench's runs have neither rule sets nor a choice of tools.
create or replace macro internal.is_agentbench_selected(selection, suite, agent, run_id) as
    suite = coalesce(selection ->> 'suite', suite) and internal.is_chosen(selection, agent, selection ->> 'tool_selection', run_id);
