//! Cuts what was typed into statements, and gives `show tables` and `describe` answers with descriptions.

use regex::Regex;

pub const TABLES: &str = sql!("report/catalogue", "tables");

/// The statements without their semicolons, or `None` if the last one is not finished.
pub fn split(text: &str) -> Option<Vec<&str>> {
    let mut statements = Vec::new();
    let mut start = None;
    for token in tokens().find_iter(text) {
        let word = token.as_str();
        let is_comment = word.starts_with("--") || (word.starts_with("/*") && word.ends_with("*/"));
        if word == ";" {
            statements.extend(start.take().map(|start| &text[start..token.start()]));
        } else if !is_comment && start.is_none() {
            start = Some(token.start());
        }
    }
    if start.is_some() { None } else { Some(statements) }
}

/// Our query for `show tables` or `describe NAME`, since DuckDB's own leave out descriptions and other schemas. Any
/// other SQL stays as it is.
pub fn with_descriptions(sql: &str) -> String {
    if regex!(r"(?i)\A\s*show\s+tables[\s;]*\z").is_match(sql) {
        return TABLES.to_owned();
    }
    match regex!(r"(?i)\A\s*desc(?:ribe)?\s+(\w+(?:\.\w+)?)[\s;]*\z").captures(sql) {
        Some(found) => sql!("report/catalogue", "columns").replace("{name}", &found[1]),
        None => sql.to_owned(),
    }
}

/// Matches a comment, a quoted text, a word or a mark. A comment or a quotation that is not closed takes all the rest.
fn tokens() -> &'static Regex {
    regex!(
        r#"(?xs)
          --[^\n]*
        | /\* .*? (\*/|\z)
        | [eE]' (\\.|[^'])* ('|\z)
        | '[^']* ('|\z)
        | "[^"]* ("|\z)
        | \$[A-Za-z_]*\$ .*? (\$[A-Za-z_]*\$|\z)
        | \w+
        | \S"#
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_semicolon_outside_quotes_and_comments_ends_a_statement() {
        let text = "select ';''', \"a;\";; -- it's; fine\n/* ; */ select e'\\';', $$;$$; -- done";
        assert_eq!(split(text).unwrap(), ["select ';''', \"a;\"", "select e'\\';', $$;$$"]);
        assert_eq!(split(" \n"), Some(Vec::new()));
        for unfinished in ["select 1", "select 'a;", "select 1 -- ;", "select 1; /* ;", "a; b"] {
            assert_eq!(split(unfinished), None, "{unfinished}");
        }
    }
}
