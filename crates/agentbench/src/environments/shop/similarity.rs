//! How alike two phrases are, as upstream measures it: the token-set ratio of thefuzz 0.19, on Python's difflib.

use std::collections::BTreeSet;

/// How alike two phrases are, from 0 to 100. Upstream's quirk: it is 100 if one's words are among the other's, so
/// `large` is `x-large`.
pub fn ratio(first: &str, second: &str) -> u32 {
    let (first, second) = (words(first), words(second));
    if first.is_empty() || second.is_empty() {
        return 0;
    }
    let joined = |others: &BTreeSet<String>| {
        let words = first
            .intersection(&second)
            .chain(others.iter().filter(|it| !(first.contains(*it) && second.contains(*it))));
        words.map(String::as_str).collect::<Vec<_>>().join(" ").chars().collect::<Vec<_>>()
    };
    let [shared, first, second] = [&BTreeSet::new(), &first, &second].map(joined);
    let similarity = |(x, y): (&[char], &[char])| {
        (100.0 * (2.0 * num_matched(x, y) as f64 / (x.len() + y.len()) as f64)).round_ties_even()
            as u32
    };
    [(&shared[..], &first[..]), (&shared, &second), (&first, &second)]
        .map(similarity)
        .into_iter()
        .max()
        .unwrap_or(0)
}

fn words(text: &str) -> BTreeSet<String> {
    let text = text.replace(|it| ('\u{80}'..='\u{ff}').contains(&it), "");
    regex!(r"[\p{L}\p{N}_]+").find_iter(&text).map(|it| it.as_str().to_lowercase()).collect()
}

/// Counts the characters that match: those of the longest common substring, and then the same to its left and its
/// right.
fn num_matched(x: &[char], y: &[char]) -> usize {
    let mut total = 0;
    let mut pairs = vec![(x, y)];
    while let Some((x, y)) = pairs.pop() {
        // The longest common substring so far: its length, and where it ends in each.
        let mut best = (0, 0, 0);
        let mut lengths = vec![0; y.len() + 1];
        for (i, character) in x.iter().enumerate() {
            let longer = y
                .iter()
                .zip(&lengths)
                .map(|(other, length)| if other == character { length + 1 } else { 0 });
            lengths = [0].into_iter().chain(longer).collect();
            best = lengths.iter().enumerate().fold(best, |best, (j, &length)| {
                if length > best.0 { (length, i + 1, j) } else { best }
            });
        }
        if let (length @ 1.., x_end, y_end) = best {
            total += length;
            pairs
                .extend([(&x[..x_end - length], &y[..y_end - length]), (&x[x_end..], &y[y_end..])]);
        }
    }
    total
}
