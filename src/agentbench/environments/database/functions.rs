//! The MySQL functions that an agent may call, and what each takes and gives.

/// What a value is, as far as its expression tells. Every column is text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    Number,
    Truth,
    Null,
    /// Of a function: that of its arguments.
    Same,
}

pub struct Signature {
    /// DuckDB's function, or our macro.
    pub name: String,
    /// A letter for each argument, the last of which repeats: text, number, integer, date, time format, or `_` for any.
    pub takes: &'static str,
    pub gives: Kind,
}

const FUNCTIONS: &[(&str, &str, Kind)] = &[
    ("sum avg abs sign sqrt pow power exp ln log log2 log10 mod pi rand", "n", Kind::Number),
    ("ceiling stddev_pop stddev_samp var_pop var_samp", "n", Kind::Number),
    ("round truncate", "ni", Kind::Number),
    ("count isnull row_number rank dense_rank ntile percent_rank cume_dist", "_", Kind::Number),
    ("length char_length character_length ascii instr find_in_set time_to_sec", "t", Kind::Number),
    ("locate", "tti", Kind::Number),
    ("char", "i", Kind::Text),
    (
        "year quarter month day dayofmonth dayofweek dayofyear hour minute second datediff",
        "d",
        Kind::Number,
    ),
    ("date dayname monthname last_day date_add date_sub", "d_", Kind::Text),
    ("date_format", "df", Kind::Text),
    ("try_strptime", "tf", Kind::Text),
    (
        "lower upper lcase ucase ltrim rtrim reverse replace concat concat_ws group_concat",
        "t",
        Kind::Text,
    ),
    ("regexp_replace regexp_substr hex md5 now curdate database version", "t", Kind::Text),
    ("left right substring", "ti", Kind::Text),
    ("lpad rpad", "tit", Kind::Text),
    ("substring_index", "tti", Kind::Text),
    ("format", "ni", Kind::Text),
    ("regexp_like", "t", Kind::Truth),
    ("lag lead nth_value", "_", Kind::Text),
    (
        "min max any_value first_value last_value if ifnull nullif coalesce greatest least",
        "_",
        Kind::Same,
    ),
];

pub fn signature(name: &str) -> Option<Signature> {
    let name = match name.to_lowercase().as_str() {
        "std" | "stddev" => "stddev_pop",
        "variance" => "var_pop",
        "str_to_date" => "try_strptime",
        "mid" => "substring",
        "schema" => "database",
        "current_date" => "curdate",
        "current_timestamp" => "now",
        other => other,
    }
    .to_owned();
    let &(_, takes, gives) = FUNCTIONS.iter().find(|it| it.0.split(' ').any(|it| it == name))?;
    let is_ours = super::engine::PRELUDE.contains(&format!("macro mysql_{name}("));
    Some(Signature { name: if is_ours { format!("mysql_{name}") } else { name }, takes, gives })
}

/// MySQL's format for a time, as DuckDB writes it.
pub fn time_format(mysql: &str) -> String {
    const CODES: [(char, &str); 9] = [
        ('M', "B"),
        ('i', "M"),
        ('s', "S"),
        ('e', "-d"),
        ('c', "-m"),
        ('W', "A"),
        ('h', "I"),
        ('k', "-H"),
        ('l', "-I"),
    ];
    let code = |part: &str| {
        let known = CODES
            .iter()
            .find_map(|(theirs, ours)| Some(format!("%{ours}{}", part.strip_prefix(*theirs)?)));
        known.unwrap_or_else(|| format!("%{part}"))
    };
    let codes = |text: &str| {
        let mut parts = text.split('%');
        parts.next().unwrap_or_default().to_owned() + &parts.map(code).collect::<String>()
    };
    mysql.split("%%").map(codes).collect::<Vec<_>>().join("%%")
}
