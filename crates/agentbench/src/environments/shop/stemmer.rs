//! Porter's stemmer as in his own reference program, which Lucene follows. Crates have the later Snowball one.

const STEP_2: [(&str, &str); 21] = [
    ("ational", "ate"),
    ("tional", "tion"),
    ("enci", "ence"),
    ("anci", "ance"),
    ("izer", "ize"),
    ("bli", "ble"),
    ("alli", "al"),
    ("entli", "ent"),
    ("eli", "e"),
    ("ousli", "ous"),
    ("ization", "ize"),
    ("ation", "ate"),
    ("ator", "ate"),
    ("alism", "al"),
    ("iveness", "ive"),
    ("fulness", "ful"),
    ("ousness", "ous"),
    ("aliti", "al"),
    ("iviti", "ive"),
    ("biliti", "ble"),
    ("logi", "log"),
];
const STEP_3: [(&str, &str); 7] = [
    ("icate", "ic"),
    ("ative", ""),
    ("alize", "al"),
    ("iciti", "ic"),
    ("ical", "ic"),
    ("ful", ""),
    ("ness", ""),
];
const STEP_4: [&str; 19] = [
    "al", "ance", "ence", "er", "ic", "able", "ible", "ant", "ement", "ment", "ent", "ion", "ou",
    "ism", "ate", "iti", "ous", "ive", "ize",
];

pub fn stem(token: &str) -> String {
    let mut word = token.to_owned();
    if token.encode_utf16().nth(2).is_none() {
        return word;
    }
    remove_inflection(&mut word);
    if word.strip_suffix('y').is_some_and(has_vowel) {
        replace_end(&mut word, "y", "i");
    }
    for step in [&STEP_2[..], &STEP_3] {
        let found =
            step.iter().find_map(|(end, new)| Some((measure(word.strip_suffix(end)?), end, new)));
        if let Some((1.., end, new)) = found {
            replace_end(&mut word, end, new);
        }
    }
    let found = STEP_4.iter().find_map(|end| Some((word.strip_suffix(end)?, *end)));
    if let Some((start, end)) = found
        && measure(start) > 1
        && (end != "ion" || start.ends_with(['s', 't']))
    {
        replace_end(&mut word, end, "");
    }
    if word.strip_suffix('e').is_some_and(|start| measure(start) > usize::from(ends_short(start))) {
        word.pop();
    }
    if word.ends_with("ll") && measure(&word) > 1 {
        word.pop();
    }
    word
}

fn remove_inflection(word: &mut String) {
    if word.ends_with("sses") || word.ends_with("ies") {
        replace_end(word, "es", "");
    } else if word.ends_with('s') && !word.ends_with("ss") {
        word.pop();
    }
    if let Some(start) = word.strip_suffix("eed") {
        word.truncate(word.len() - usize::from(measure(start) > 0));
    } else if let Some(start) =
        word.strip_suffix("ed").or(word.strip_suffix("ing")).filter(|it| has_vowel(it))
    {
        word.truncate(start.len());
        let mut backwards = word.chars().rev();
        let is_doubled = backwards.next() == backwards.next() && vowels(word).last() == Some(false);
        if is_doubled {
            word.truncate(word.strip_suffix(|it| !"lsz".contains(it)).map_or(word.len(), str::len));
        } else if ["at", "bl", "iz"].iter().any(|end| word.ends_with(end))
            || (measure(word) == 1 && ends_short(word))
        {
            word.push('e');
        }
    }
}

fn replace_end(word: &mut String, end: &str, new: &str) {
    word.replace_range(word.len() - end.len().., new);
}

/// Whether each character is a vowel. A `y` is one after a consonant.
fn vowels(word: &str) -> impl Iterator<Item = bool> {
    word.chars().scan(true, |is_vowel, character| {
        *is_vowel =
            matches!(character, 'a' | 'e' | 'i' | 'o' | 'u') || (character == 'y' && !*is_vowel);
        Some(*is_vowel)
    })
}

fn has_vowel(word: &str) -> bool {
    vowels(word).any(|it| it)
}

/// How often a consonant follows a vowel.
fn measure(word: &str) -> usize {
    vowels(word).zip(vowels(word).skip(1)).filter(|it| *it == (true, false)).count()
}

/// Whether a word ends in a consonant, a vowel, and a consonant other than `w`, `x` or `y`.
fn ends_short(word: &str) -> bool {
    vowels(word).fold([true; 3], |last, it| [last[1], last[2], it]) == [false, true, false]
        && !word.ends_with(['w', 'x', 'y'])
}
