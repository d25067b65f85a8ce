//! Binds calls of functions. Those that need no more than their arguments' values are in tables, one to a file.

pub mod dates;
mod formats;
mod numbers;
mod patterns;
pub mod text;

use sqlparser::ast::{
    self, BinaryOperator as Op, DuplicateTreatment, Expr, FunctionArg, FunctionArgExpr,
    FunctionArgumentClause, FunctionArguments,
};

use super::aggregates::{self, Aggregate};
use super::expressions::{case, comparison};
use super::queries::Order;
use super::scope::{Clause, Node, Scope, Slot};
use super::value::Kind;
use super::{DATABASE_NAME, Result, Value, bad_syntax, refuse, unsupported};

/// A function's names, separated by `|`; what it takes; what it gives; and its body.
///
/// What it takes is a letter for each argument: `t` for text, `n` for a number, `d` for a date, `h` for a time, and `_`
/// for anything, null included. Capitals may be left out, and `*` repeats the last. Any other null makes the result null.
type Function = (&'static str, &'static str, Kind, fn(&[Value]) -> Result<Value>);

/// The names of the functions that MySQL has, and we do not.
const UNSUPPORTED_NAMES: &str = r"^(json_\w+|st_\w+|bit_\w+|aes_\w+|uuid\w*|\w*compress\w*|inet6?_\w+|sha1?|crc32|soundex|to_base64|from_base64|make_set|export_set|weight_string|convert_tz|get_format|period_\w+|found_rows|values|default|load_file|sleep|benchmark|coercibility|interval|yearweek|\w+_(month|hour|minute|second|microsecond))$";

const SESSION: &[Function] = &[
    ("database|schema", "", Kind::Text, |_| Ok(DATABASE_NAME.into())),
    ("version", "", Kind::Text, |_| Ok("8.4.2".into())),
    ("user|current_user|session_user|system_user", "", Kind::Text, |_| Ok("root@%".into())),
    // Upstream's client checks its connection before every call.
    ("row_count", "", Kind::Number, |_| Ok((-1_i64).into())),
    ("last_insert_id", "", Kind::Number, |_| Ok(0_i64.into())),
    ("isnull", "_", Kind::Number, |it| Ok(it[0].is_null().into())),
];

impl Scope<'_> {
    pub fn function(&self, function: &ast::Function) -> Result<Node> {
        let name = function.name.to_string().to_lowercase();
        let list = match &function.args {
            _ if function.filter.is_some() || !function.within_group.is_empty() => {
                return bad_syntax(function);
            }
            FunctionArguments::List(list) => list,
            FunctionArguments::None => return call(&name, Vec::new()),
            FunctionArguments::Subquery(query) => return bad_syntax(query),
        };
        let one = Expr::value(ast::Value::Boolean(true));
        let argument = |argument| match argument {
            &FunctionArg::Unnamed(FunctionArgExpr::Expr(ref expr)) => Ok(expr),
            FunctionArg::Unnamed(FunctionArgExpr::Wildcard)
                if name == "count" && list.duplicate_treatment.is_none() =>
            {
                Ok(&one)
            }
            other => bad_syntax(other),
        };
        let written_arguments: Vec<_> = list.args.iter().map(argument).collect::<Result<_>>()?;
        if function.over.is_some() || aggregates::NAMES.contains(&name.as_str()) {
            return self.aggregate(name, &written_arguments, list, function.over.as_ref());
        }
        let bound = |written_arguments: &[&Expr]| {
            written_arguments.iter().map(|it| self.bind(it)).collect::<Result<Vec<_>>>()
        };
        match (name.as_str(), &written_arguments[..]) {
            _ if list.duplicate_treatment.is_some() || !list.clauses.is_empty() => {
                bad_syntax(function)
            }
            ("date_add" | "adddate", [date, interval @ Expr::Interval(_)]) => {
                self.binary(date, &Op::Plus, interval)
            }
            ("date_sub" | "subdate", [date, interval @ Expr::Interval(_)]) => {
                self.binary(date, &Op::Minus, interval)
            }
            ("adddate" | "subdate", [date, days]) => {
                dates::add(self.bind(date)?, self.bind(days)?, "day", name == "subdate")
            }
            ("timestampadd", [unit, count, date]) => {
                dates::add(self.bind(date)?, self.bind(count)?, &unit.to_string(), false)
            }
            ("timestampdiff", [unit, rest @ ..]) => {
                call(&name, [vec![Node::constant(unit.to_string().into())], bound(rest)?].concat())
            }
            ("mod", [left, right]) => self.binary(left, &Op::Modulo, right),
            // The parser cannot read `USING`, so that was respelt as one more argument.
            ("char", [codes @ .., Expr::Identifier(last)]) if last.value == "NCHAR" => {
                call("char", bound(codes)?)
            }
            ("any_value", [only]) => self.bind_in(Clause::Aggregate, only),
            ("grouping", [only]) => match self.group_key(|key, _| key == *only) {
                Some((at, _)) => Ok(self.add_slot(Slot::Grouping(at), Kind::Number)),
                None => refuse("Invalid use of group function"),
            },
            _ => call(&name, bound(&written_arguments)?),
        }
    }

    fn aggregate(
        &self,
        name: String,
        written_arguments: &[&Expr],
        list: &ast::FunctionArgumentList,
        over: Option<&ast::WindowType>,
    ) -> Result<Node> {
        let bind = |expr: &Expr| {
            if over.is_some() { self.bind(expr) } else { self.bind_in(Clause::Aggregate, expr) }
        };
        let is_sum = aggregates::NAMES.contains(&name.as_str())
            && !["count", "min", "max", "group_concat"].contains(&name.as_str());
        let arguments = written_arguments
            .iter()
            .map(|it| bind(it).map(|node| if is_sum { node.numeric() } else { node }))
            .collect::<Result<_>>()?;
        let is_distinct = list.duplicate_treatment == Some(DuplicateTreatment::Distinct);
        let mut aggregate = Aggregate {
            name,
            arguments,
            is_distinct,
            order: Order::default(),
            separator: ",".to_owned(),
        };
        for clause in &list.clauses {
            match clause {
                _ if aggregate.name != "group_concat" => return bad_syntax(clause),
                FunctionArgumentClause::OrderBy(keys) => {
                    let numbered = |key: &Expr| {
                        written_arguments
                            .get(key.to_string().parse::<usize>().ok()?.checked_sub(1)?)
                            .copied()
                    };
                    aggregate.order = Order::new(keys, |key| bind(numbered(key).unwrap_or(key)))?;
                }
                FunctionArgumentClause::Separator(text) => {
                    aggregate.separator = text.clone().into_string().unwrap_or_default()
                }
                other => return bad_syntax(other),
            }
        }
        match over {
            Some(over) => self.window(aggregate, over),
            None if self.is_after_grouping() => {
                aggregate.kind().map(|kind| self.add_slot(Slot::Aggregate(aggregate), kind))
            }
            None => refuse("Invalid use of group function"),
        }
    }
}

/// Binds a call of a function that is no aggregate.
pub fn call(name: &str, arguments: Vec<Node>) -> Result<Node> {
    let kind = Kind::common(arguments.iter().map(|it| it.kind));
    match (name, &arguments[..]) {
        ("if", [condition, then, otherwise]) => {
            Ok(case(vec![(condition.clone().numeric(), then.clone())], otherwise.clone()))
        }
        ("ifnull", [_, _]) | ("coalesce", [_, ..]) => Ok(Node::new(kind, move |frame| {
            let mut values = arguments.iter().map(|it| it.value(frame));
            values
                .find(|it| !matches!(it, Ok(Value::Null)))
                .unwrap_or(Ok(Value::Null))
                .map(|it| kind.coerce(it))
        })),
        ("nullif", [first, second]) => {
            let pair = [first.clone(), second.clone()];
            let is_equal = comparison(&Op::Eq, Node::at(0, first.kind), Node::at(1, second.kind));
            Ok(Node::new(first.kind, move |frame| {
                let pair = frame.values(&pair)?;
                if frame.inner(&pair).passes(Some(&is_equal))? {
                    return Ok(Value::Null);
                }
                Ok(pair[0].clone())
            }))
        }
        ("greatest" | "least", [_, _, ..]) => {
            let is_greatest = name == "greatest";
            Ok(Node::new(kind, move |frame| {
                let values = frame.values(&arguments)?.into_iter().map(|it| kind.coerce(it));
                if values.clone().any(|it| it.is_null()) {
                    return Ok(Value::Null);
                }
                let best = if is_greatest {
                    values.max_by_key(Value::key)
                } else {
                    values.min_by_key(Value::key)
                };
                Ok(best.into())
            }))
        }
        _ => {
            let mut functions = [
                SESSION,
                text::FUNCTIONS,
                patterns::FUNCTIONS,
                numbers::FUNCTIONS,
                dates::FUNCTIONS,
                formats::FUNCTIONS,
            ]
            .into_iter()
            .flatten();
            match functions.find(|it| it.0.split('|').any(|it| it == name)) {
                Some(function) => call_listed(name, function, arguments),
                None if regex!(UNSUPPORTED_NAMES).is_match(name) => {
                    unsupported(format!("The function {}", name.to_uppercase()))
                }
                None => refuse(format!("FUNCTION {DATABASE_NAME}.{name} does not exist")),
            }
        }
    }
}

/// Binds a call of a [`Function`], whose arguments are checked and converted as its letters say.
fn call_listed(
    name: &str,
    &(_, takes, kind, body): &Function,
    arguments: Vec<Node>,
) -> Result<Node> {
    let letters = takes.trim_end_matches('*');
    let repeats = takes.ends_with('*');
    if arguments.len() < letters.chars().filter(|it| !it.is_uppercase()).count()
        || (arguments.len() > letters.len() && !repeats)
    {
        return refuse(format!(
            "Incorrect parameter count in the call to native function '{name}'"
        ));
    }
    let letters: Vec<_> = letters
        .to_lowercase()
        .chars()
        .chain(letters.chars().last().into_iter().cycle())
        .take(arguments.len())
        .collect();
    let arguments: Vec<_> = arguments
        .into_iter()
        .zip(&letters)
        .map(|(node, letter)| if *letter == 'n' { node.numeric() } else { node })
        .collect();
    let name = name.to_owned();
    Ok(Node::new(kind, move |frame| {
        let mut values = frame.values(&arguments)?;
        if values.iter().zip(&letters).any(|(value, letter)| value.is_null() && *letter != '_') {
            return Ok(Value::Null);
        }
        let invalid = || {
            frame
                .database
                .warn(|| format!("Incorrect value for function {name}"))
                .map(|()| Value::Null)
        };
        for (value, letter) in
            values.iter_mut().zip(&letters).filter(|it| matches!(it.1, 'd' | 'h'))
        {
            *value = if *letter == 'd' {
                dates::datetime_of(value).into()
            } else {
                dates::duration(value).map(Value::Time).into()
            };
            if value.is_null() {
                return invalid();
            }
        }
        match body(&values)? {
            Value::Null if kind == Kind::Temporal => invalid(),
            // Text that was made from text under a binary collation is under it too.
            Value::Text(text) if values.iter().any(|it| matches!(it, Value::Binary(_))) => {
                Ok(Value::Binary(text))
            }
            value => Ok(value),
        }
    }))
}
