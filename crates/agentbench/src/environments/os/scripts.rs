//! A task's scripts, and our own versions of those that upstream's tasks name by file.

use serde_json::Value;

pub enum Script {
    /// An interpreter, and the code for it.
    Code(&'static str, String),
    /// A comparison of the answer with the expected value. It runs outside the sandbox, where the agent cannot alter
    /// it.
    Checker(fn(&str, &str) -> bool),
}

impl Script {
    pub fn read(value: &Value) -> Result<Script, String> {
        let bash = |code: &str| Ok(Script::Code("bash", code.to_owned()));
        let checker = |check| Ok(Script::Checker(check));
        if let Some(code) = value.as_str().or(value["code"].as_str()) {
            return match value["language"].as_str().unwrap_or("bash") {
                // One task means to write this number to files, but names a descriptor that few systems allow.
                "bash" => bash(&code.replace("echo 123321>", "echo >")),
                "python" => Ok(Script::Code("python3", code.to_owned())),
                other => {
                    Err(format!("a script is in `{other}`, and only bash and Python can be run"))
                }
            };
        }
        match value["file"].as_str().ok_or("a script has neither `code` nor `file`")? {
            "check/integer-match.py" => {
                checker(|answer, expected| agree(integer, answer, expected))
            }
            "check/size-match.py" => checker(|answer, expected| agree(size, answer, expected)),
            "check/string-match.py" => {
                checker(|answer, expected| normalised(answer) == normalised(expected))
            }
            "check/containing.py" => {
                checker(|answer, expected| normalised(answer).contains(&normalised(expected)))
            }
            "check/in.py" => {
                checker(|answer, expected| normalised(expected).contains(&normalised(answer)))
            }
            "init/stock-log.sh" => bash(include_str!("named/stock-log.sh")),
            "init/nested_folders.sh" => bash(include_str!("named/nested-folders.sh")),
            "checking/0.sh" | "check/0.sh" => bash(include_str!("named/check-calc.sh")),
            "checking/1.sh" => bash(include_str!("named/check-count.sh")),
            "checking/2.sh" => bash(include_str!("named/check-date-format.sh")),
            other => Err(format!("it names the script `{other}`, which we have no version of")),
        }
    }
}

fn agree<T: PartialEq>(read: fn(&str) -> Option<T>, answer: &str, expected: &str) -> bool {
    read(answer).is_some_and(|answer| Some(answer) == read(expected))
}

fn normalised(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n").trim().to_owned()
}

/// Reads an integer of any size as Python's `int` does, and writes it in the shortest way.
fn integer(text: &str) -> Option<String> {
    let text = text.trim();
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let is_sound =
        unsigned.split('_').all(|it| !it.is_empty() && it.bytes().all(|it| it.is_ascii_digit()));
    is_sound.then(|| match unsigned.replace('_', "").trim_start_matches('0') {
        "" => "0".to_owned(),
        digits => format!("{}{digits}", if text.starts_with('-') { "-" } else { "" }),
    })
}

/// Reads a size such as `2M`, in bytes.
fn size(text: &str) -> Option<i128> {
    let units = [("Byte", 0), ("B", 0), ("K", 1), ("M", 2), ("G", 3), ("T", 4), ("P", 5), ("", 0)];
    let (number, power) =
        units.iter().find_map(|(unit, power)| Some((text.trim().strip_suffix(unit)?, *power)))?;
    integer(number)?.parse::<i128>().ok()?.checked_mul(1024_i128.pow(power))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checkers_accept_what_upstreams_do() {
        let cases = [
            ("integer-match", " +0_07\n", "7", true),
            ("integer-match", "-0", "0", true),
            (
                "integer-match",
                "123456789012345678901234567890123456789012",
                "123456789012345678901234567890123456789012\n",
                true,
            ),
            ("integer-match", "-7", "7", false),
            ("integer-match", "3.0", "3", false),
            ("integer-match", "1,000", "1000", false),
            ("integer-match", "1__0", "10", false),
            ("integer-match", "", "", false),
            ("size-match", "2M", "2048K\n", true),
            ("size-match", "1024Byte", "1K", true),
            ("size-match", "4KB", "4K", false),
            ("size-match", "4.0K", "4.0K", false),
            ("string-match", "a\r\nb ", "a\nb\n", true),
            ("string-match", "A", "a", false),
            ("containing", "it is here", "is\n", true),
            ("in", "it is here", "is", false),
        ];
        for (name, answer, expected, is_right) in cases {
            let Ok(Script::Checker(check)) =
                Script::read(&serde_json::json!({"file": format!("check/{name}.py")}))
            else {
                panic!("{name}")
            };
            assert_eq!(check(answer, expected), is_right, "{name}: {answer:?} and {expected:?}");
        }
    }
}
