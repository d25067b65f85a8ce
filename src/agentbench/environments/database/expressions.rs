//! MySQL converts between text and numbers unasked. This writes those conversions out.

use sqlparser::ast::{
    BinaryOperator as Op, DataType, Expr, Function, FunctionArg, FunctionArgExpr,
    FunctionArgumentClause, FunctionArgumentList, FunctionArguments, Ident, InTarget, ObjectName,
    Query, SelectItem, SetExpr, UnaryOperator, Value,
};

use super::functions::{Kind, signature, time_format};

/// As a name's quote, it marks the name as ours, to be written as it is.
pub const OURS: char = '[';

/// Before its parts are visited, while they still say what kind they are.
pub fn convert_operands(expr: &mut Expr) -> Result<(), String> {
    match expr {
        Expr::BinaryOp { left, op, right } => match op {
            Op::Eq | Op::NotEq | Op::Lt | Op::LtEq | Op::Gt | Op::GtEq | Op::Spaceship => {
                compare(vec![left, right]);
            }
            Op::Plus | Op::Minus if is_interval(right) => wrap("as_time", left),
            op if is_arithmetic(op) => [left, right].into_iter().for_each(|it| to_number(it)),
            _ => {}
        },
        Expr::UnaryOp { op: UnaryOperator::Minus | UnaryOperator::Plus, expr } => to_number(expr),
        Expr::Ceil { expr, .. } | Expr::Floor { expr, .. } => to_number(expr),
        Expr::Between { expr, low, high, .. } => compare(vec![expr, low, high]),
        Expr::In { expr, target: InTarget::List(items), .. } => {
            compare(items.iter_mut().chain([&mut **expr]).collect());
        }
        Expr::In { expr, target: InTarget::Subquery(query), .. } => {
            compare(first_column_mut(query).into_iter().chain([&mut **expr]).collect());
        }
        Expr::AnyOp { left, right, .. } | Expr::AllOp { left, right, .. } => {
            if let Expr::Subquery(query) = &mut **right {
                compare(first_column_mut(query).into_iter().chain([&mut **left]).collect());
            }
        }
        // The parser gives `BINARY` all that follows, and MySQL only the first operand.
        Expr::Cast { expr: inner, data_type: DataType::Binary(_), .. }
            if matches!(**inner, Expr::BinaryOp { .. } | Expr::Like { .. }) =>
        {
            let mut whole = std::mem::replace(&mut **inner, Expr::value(Value::Null));
            if let Some(first) = first_operand(&mut whole) {
                std::mem::swap(&mut **inner, first);
                std::mem::swap(expr, first);
            }
            *expr = whole;
            return convert_operands(expr);
        }
        // Text is cut at its point, but a number is rounded.
        Expr::Cast { expr, data_type, .. }
        | Expr::Convert { expr, data_type: Some(data_type), .. } => match kind_of(expr) {
            Kind::Number if is_whole(data_type) => wrap("round", expr),
            _ if is_numeric(data_type) => to_number(expr),
            _ => to_text(expr),
        },
        Expr::Like { expr, pattern, .. } => {
            [expr, pattern].into_iter().for_each(|it| {
                to_text(it);
                wrap("as_plain", it);
            });
        }
        Expr::Substring { expr, substring_from, substring_for, .. } => {
            to_text(expr);
            substring_from.iter_mut().chain(substring_for).for_each(|it| wrap("as_integer", it));
        }
        Expr::Extract { expr, .. } => wrap("as_time", expr),
        Expr::Case { operand, conditions, else_result, .. } => {
            if let Some(operand) = operand {
                compare(
                    conditions
                        .iter_mut()
                        .map(|it| &mut it.condition)
                        .chain([&mut **operand])
                        .collect(),
                );
            }
            unify(
                conditions
                    .iter_mut()
                    .map(|it| &mut it.result)
                    .chain(else_result.as_deref_mut())
                    .collect(),
            );
        }
        Expr::Function(function) => return convert_arguments(function),
        _ => {}
    }
    Ok(())
}

/// A computed whole number is stored without `.0`.
pub fn to_text(expr: &mut Expr) {
    match (kind_of(expr), &*expr) {
        (Kind::Text | Kind::Null, _) => {}
        (Kind::Number, Expr::Value(_) | Expr::Cast { .. }) => wrap("as_written", expr),
        (Kind::Number, Expr::UnaryOp { expr: inner, .. }) if matches!(**inner, Expr::Value(_)) => {
            wrap("as_written", expr)
        }
        _ => {
            to_number(expr);
            wrap("as_text", expr);
        }
    }
}

pub fn to_number(expr: &mut Expr) {
    match kind_of(expr) {
        Kind::Text => wrap("as_number", expr),
        Kind::Truth => wrap("as_bit", expr),
        _ => {}
    }
}

/// Beside a number, text is compared as a number.
fn compare(operands: Vec<&mut Expr>) {
    if operands.iter().any(|it| kind_of(it) == Kind::Number) {
        operands.into_iter().for_each(to_number);
    }
}

/// Beside text, a number among the possible results is text.
fn unify(results: Vec<&mut Expr>) {
    if results.iter().any(|it| kind_of(it) == Kind::Text) {
        results.into_iter().for_each(to_text);
    }
}

fn convert_arguments(function: &mut Function) -> Result<(), String> {
    let name = name_of(function);
    if name.quote_style == Some(OURS) {
        return Ok(());
    }
    let found = signature(&name.value).ok_or_else(|| format!("FUNCTION {name} does not exist"))?;
    function.name = ours(&found.name);
    let FunctionArguments::List(list) = &mut function.args else {
        function.args = arguments(Vec::new());
        return Ok(());
    };
    let mut given: Vec<_> = list
        .args
        .iter_mut()
        .filter_map(|it| match it {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Some(expr),
            _ => None,
        })
        .collect();
    match found.name.as_str() {
        "if" => unify(given.drain(..).skip(1).collect()),
        "ifnull" | "coalesce" => unify(std::mem::take(&mut given)),
        // DuckDB's `distinct` takes one value, and heeds no collation.
        "count" if list.duplicate_treatment.is_some() => {
            given.drain(..).for_each(|it| wrap("as_key", it))
        }
        "nullif" | "greatest" | "least" => compare(std::mem::take(&mut given)),
        _ => {}
    }
    let takes = found.takes.chars().chain(found.takes.chars().last().into_iter().cycle());
    given.into_iter().zip(takes).for_each(|(expr, wanted)| match wanted {
        't' => to_text(expr),
        'n' => to_number(expr),
        'i' => wrap("as_integer", expr),
        'd' => wrap("as_time", expr),
        'f' => {
            if let Expr::Value(given) = expr
                && let Some(text) = given.value.clone().into_string()
            {
                given.value = Value::SingleQuotedString(time_format(&text));
            }
        }
        _ => {}
    });
    if found.name == "count" && list.args.len() > 1 {
        let separator = argument(Expr::value(Value::SingleQuotedString("\u{1}".to_owned())));
        let parts = list.args.drain(..).flat_map(|part| [part, separator.clone()]).collect();
        list.args.push(argument(call("concat", parts)));
    }
    if found.name == "group_concat" {
        let is_separator =
            |it: &FunctionArgumentClause| matches!(it, FunctionArgumentClause::Separator(_));
        let parts = std::mem::take(&mut list.args);
        list.args.push(argument(call("concat", parts)));
        if let Some(FunctionArgumentClause::Separator(text)) =
            list.clauses.iter().position(is_separator).map(|at| list.clauses.remove(at))
        {
            list.args.push(argument(Expr::Value(text)));
        }
    }
    Ok(())
}

pub fn kind_of(expr: &Expr) -> Kind {
    let common = |exprs: Vec<&Expr>| {
        let mut kinds = exprs.into_iter().map(kind_of).filter(|it| *it != Kind::Null);
        let first = kinds.next().unwrap_or(Kind::Null);
        if kinds.all(|it| it == first) { first } else { Kind::Text }
    };
    match expr {
        Expr::Value(value) => match value.value {
            Value::Number(..) => Kind::Number,
            Value::Boolean(_) => Kind::Truth,
            Value::Null => Kind::Null,
            _ => Kind::Text,
        },
        Expr::Nested(inner) => kind_of(inner),
        Expr::BinaryOp { right, .. } if is_interval(right) => Kind::Text,
        Expr::BinaryOp { op, .. } if is_arithmetic(op) => Kind::Number,
        Expr::UnaryOp { op: UnaryOperator::Minus | UnaryOperator::Plus, .. } => Kind::Number,
        Expr::Ceil { .. } | Expr::Floor { .. } | Expr::Position { .. } | Expr::Extract { .. } => {
            Kind::Number
        }
        Expr::BinaryOp { .. } | Expr::UnaryOp { .. } | Expr::Between { .. } | Expr::In { .. } => {
            Kind::Truth
        }
        Expr::Like { .. }
        | Expr::RLike { .. }
        | Expr::Exists { .. }
        | Expr::IsNull(_)
        | Expr::IsNotNull(_) => Kind::Truth,
        Expr::Cast { data_type, .. } | Expr::Convert { data_type: Some(data_type), .. }
            if is_numeric(data_type) =>
        {
            Kind::Number
        }
        Expr::Subquery(query) => first_column(query).map_or(Kind::Text, kind_of),
        Expr::Case { conditions, else_result, .. } => {
            common(conditions.iter().map(|it| &it.result).chain(else_result.as_deref()).collect())
        }
        Expr::Function(function) => match (signature(&name_of(function).value), &function.args) {
            (Some(found), FunctionArguments::List(list)) if found.gives == Kind::Same => {
                let given = list.args.iter().filter_map(|it| match it {
                    FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Some(expr),
                    _ => None,
                });
                common(given.skip((found.name == "if").into()).collect())
            }
            (Some(found), _) => found.gives,
            (None, _) if ["as_number", "as_bit"].contains(&name_of(function).value.as_str()) => {
                Kind::Number
            }
            (None, _) => Kind::Text,
        },
        _ => Kind::Text,
    }
}

fn first_operand(expr: &mut Expr) -> Option<&mut Expr> {
    match expr {
        Expr::BinaryOp { left, .. } | Expr::Like { expr: left, .. } => Some(left),
        _ => None,
    }
}

fn first_column(query: &Query) -> Option<&Expr> {
    match query.body.as_select()?.projection.first()? {
        SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. } => Some(expr),
        _ => None,
    }
}

fn first_column_mut(query: &mut Query) -> Option<&mut Expr> {
    let SetExpr::Select(select) = &mut *query.body else { return None };
    match select.projection.first_mut()? {
        SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. } => Some(expr),
        _ => None,
    }
}

fn is_arithmetic(op: &Op) -> bool {
    matches!(
        op,
        Op::Plus | Op::Minus | Op::Multiply | Op::Divide | Op::Modulo | Op::MyIntegerDivide
    )
}

fn is_interval(expr: &Expr) -> bool {
    matches!(expr, Expr::Interval(_))
}

pub fn is_whole(data_type: &DataType) -> bool {
    ["INT", "SIGNED", "YEAR"].iter().any(|part| data_type.to_string().to_uppercase().contains(part))
}

pub fn is_numeric(data_type: &DataType) -> bool {
    is_whole(data_type)
        || ["DEC", "NUMERIC", "DOUBLE", "FLOAT", "REAL"]
            .iter()
            .any(|start| data_type.to_string().starts_with(start))
}

fn name_of(function: &Function) -> Ident {
    function.name.0.last().and_then(|it| it.as_ident()).cloned().unwrap_or_else(|| Ident::new(""))
}

fn wrap(name: &str, expr: &mut Expr) {
    *expr = call(name, vec![argument(std::mem::replace(expr, Expr::value(Value::Null)))]);
}

fn call(name: &str, given: Vec<FunctionArg>) -> Expr {
    Expr::Function(Function {
        name: ours(name),
        uses_odbc_syntax: false,
        parameters: FunctionArguments::None,
        args: arguments(given),
        within_group: Vec::new(),
        filter: None,
        null_treatment: None,
        over: None,
    })
}

fn ours(name: &str) -> ObjectName {
    Ident::with_quote(OURS, name).into()
}

fn argument(expr: Expr) -> FunctionArg {
    FunctionArg::Unnamed(FunctionArgExpr::Expr(expr))
}

fn arguments(args: Vec<FunctionArg>) -> FunctionArguments {
    FunctionArguments::List(FunctionArgumentList {
        duplicate_treatment: None,
        args,
        clauses: Vec::new(),
    })
}
