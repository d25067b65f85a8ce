-- A text's words, with a date, a time, an address or a number such as 1,250.5 as one. As in `python_lower`, the
-- patterns are not constant, so that only a query that needs them compiles them.
create or replace macro internal.words(text) as
    regexp_extract_all(lower(text), left(text, 0) || '(?:\B-)?[\pL\pN]+(?:[.,:@/_-][\pL\pN]+)*');

create or replace macro internal.as_number(word) as
    if(regexp_full_match(word, left(word, 0) || '-?\d[\d,.]*'), try_cast(replace(word, ',', '') as double), null);

-- The numbers of a text, leaving aside those of dates and times.
create or replace macro internal.numbers_in(text) as list_distinct(list_transform(
    internal.words(regexp_replace(
        text,
        left(text, 0) || replace(
            '(?i)\b(MONTH \d\d?(st|nd|rd|th)?(,? \d{4})?|\d\d?(st|nd|rd|th)? MONTH(,? \d{4})?|\d\d? [ap]\.?m)\b',
            'MONTH',
            '(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?)'
        ),
        ' ',
        'g'
    )),
    lambda word: internal.as_number(word)
));

-- A reply's last `Answer:` line stands for all of it.
create or replace macro internal.answer_in(reply) as
    regexp_replace(coalesce(reply, ''), left(reply, 0) || '(?is)^(?:.*\n)?[ *#_]*(?:final )?answer[*_]*:[*_\s]*([^\n]*).*$', '\1');

-- A text must be there as whole words. A number must be the only one, in digits or, up to twelve, as a word.
create or replace macro internal.gives_answer(answer, expected) as coalesce(case
    when internal.as_number(trim(expected)) is null then contains(
        ' ' || array_to_string(internal.words(answer), ' ') || ' ', ' ' || array_to_string(internal.words(expected), ' ') || ' '
    )
    when len(internal.numbers_in(answer)) > 0 then internal.numbers_in(answer) = [internal.as_number(trim(expected))]
    else list_distinct(list_transform(internal.words(answer), lambda spelt: list_position(
        ['zero', 'one', 'two', 'three', 'four', 'five', 'six', 'seven', 'eight', 'nine', 'ten', 'eleven', 'twelve'],
        if(spelt in ('no', 'none') and trim(expected) = '0', 'zero', spelt)
    ) - 1.0))::double[] = [internal.as_number(trim(expected))]
end, false);

-- Why an episode cannot be correct, however well its rows match the key's. It is empty if it can be.
create or replace macro internal.shortfall(error, final_answer, expected_answers, check_failure) as case
    when error <> '' or (expected_answers is null and check_failure is null) then error
    when check_failure is not null then check_failure
    when list_bool_or(list_transform(expected_answers, lambda wanted: internal.gives_answer(internal.answer_in(final_answer), wanted))) then ''
    else 'Its final reply does not give the expected answer, ' || array_to_string(expected_answers, ' or ')
        || if(internal.as_number(trim(expected_answers[1])) is null, '.', ', as its only number.')
end;
