-- Why a sample failed. Other people's outputs record only a status and a reward, so the rest is read from the transcript.
-- Some clients leave out each message that repeats an earlier one, so nothing here counts turns.

create or replace macro internal.quoted(text) as
    '`' || if(length(text) > 200, left(text, 200) || '…', text) || '`';

-- Upstream reads a call's first argument, whatever its name.
create or replace macro internal.first_argument(arguments) as
    json_extract_string(if(json_valid(arguments), arguments, '{}'), '$.*')[1];

-- What a shell or database task was last given as its answer, through a tool.
create or replace macro internal.submitted_answer(messages) as
    [internal.first_argument(line.content) for line in messages if line.tool in ('answer_action', 'commit_final_answer')][-1];

-- A household game's task file has only its path. Worked examples come first, so its goal is the last that is found.
create or replace macro internal.household_goal(messages) as [
    trim(regexp_extract(line.content, 'Your task is to:(.*?)(?:AVAILABLE ACTIONS|\n|$)', 1))
    for line in messages if line.role = 'user' and contains(line.content, 'Your task is to:')
][-1];

-- A sentence on the replies of a function-calling episode that could do nothing, or null if it has none.
create or replace macro internal.idle_replies(messages, calls) as case
    when len(calls) = 0 then 'It never called a tool.'
    when list_bool_or([internal.has_no_arguments(call) for call in calls]) then 'Some of its calls had no arguments.'
    when list_bool_or([line.role = 'user' and contains(line.content, 'tool calls found') for line in messages]) then 'Some of its replies called no tool.'
end;

-- The calls in a household game whose actions were on no list of available ones so far.
create or replace macro internal.unavailable_actions(messages) as list_filter([
    if(
        line.tool is null or list_bool_or([
            list_contains(string_split(split_part(shown.content, 'AVAILABLE ACTIONS: ', 2), chr(10)), lower(trim(internal.first_argument(line.content))))
            for shown in messages[:place]
        ]),
        null,
        internal.first_argument(line.content)
    )
    for line, place in messages
], lambda action: action is not null);

-- `last_move` is the argument of its last call or, in v0.2, its last reply.
create or replace macro internal.household_cause(release, status, last_move, unavailable) as concat_ws(
    ' ',
    case
        when status = 'completed' then 'It finished without meeting the goal.'
        when status <> 'agent invalid action' then internal.status_in_words(status)
        when release = 'v0.2' and not regexp_matches(last_move, 'ACTION: *\S') then 'Its last reply has no `ACTION:` with an action after it.'
        else concat('It made the same move three times in a row, which ends the game.', ' Its transcript may leave out repeats, and ends with ' || internal.quoted(last_move) || '.')
    end,
    case len(unavailable)
        when 0 then null
        when 1 then format('Its action {} was not among the available ones.', internal.quoted(unavailable[1]))
        else format('Its action {} and {} more were not among the available ones.', internal.quoted(unavailable[1]), len(unavailable) - 1)
    end
);

-- The parts of the last product page that was shown. Its options come before the title, and the title before the price.
create or replace macro internal.product_page(messages) as string_split(
    [line.content for line in messages if line.role <> 'assistant' and contains(line.content, '[SEP] Buy Now')][-1], ' [SEP] '
);

-- What was clicked since the last search or the last step back to its results, in lower case.
create or replace macro internal.latest_clicks(messages) as regexp_extract_all(
    regexp_replace(
        lower(array_to_string([line.content for line in messages if line.role in ('assistant', 'tool')], chr(10))),
        '(?s)^.*action:\s*(?:search\[|(click\[b0\w{8}\]))', 'action: \1'
    ),
    'action:\s*click\[(.+?)\]', 1
);

create or replace macro internal.purchase_cause(reward, instruction, title, price, options, clicks) as concat_ws(
    ' ',
    format(
        'It bought {} at {}, with {} chosen, which earned {:.2f} of the reward.',
        internal.quoted(title), price,
        coalesce(nullif(array_to_string([internal.quoted(option) for option in options if option in clicks], ', '), ''), 'no option'),
        reward
    ),
    'The instruction names ' || nullif(array_to_string([
        internal.quoted(option) for option in options
        if length(option) > 1 and option not in clicks and option not in ('color', 'size', 'style', 'flavor', 'scent', 'pattern')
            and regexp_matches(instruction, '(?:^|\s)' || regexp_escape(option) || '[.,]?\s')
    ], ', '), '') || ', which the page offered and it did not choose.',
    if(
        try_cast(ltrim(price, '$') as double) > try_cast(regexp_extract(instruction, 'price lower than ([\d.]+)', 1) as double),
        'The price is over the limit.', null
    ),
    'The outputs do not record which of the wanted attributes the product lacks, if any.'
);
