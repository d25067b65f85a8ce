//! How DuckDB writes what MySQL writes otherwise.

use sqlparser::ast::{
    BinaryOperator as Op, DataType, ExactNumberInfo, Expr, Function, FunctionArguments,
    TrimWhereField, UnaryOperator,
};

use super::expressions::{is_numeric, is_whole};

/// After its parts were visited: its text, if DuckDB writes it otherwise.
pub fn respelt(expr: &Expr) -> Option<String> {
    let not = |negated: &bool| if *negated { "not " } else { "" };
    Some(match expr {
        Expr::BinaryOp { left, op, right } => match op {
            Op::MyIntegerDivide => format!("as_integer({left} / {right})"),
            Op::Spaceship => format!("({left} is not distinct from {right})"),
            Op::StringConcat => format!("({left} or {right})"),
            Op::Xor => format!("(({left}) <> ({right}))"),
            _ => return None,
        },
        // Two signs in a row would start a comment.
        Expr::UnaryOp { op: UnaryOperator::Minus, expr } => format!("(- {expr})"),
        Expr::Like { negated, expr, pattern, escape_char, .. } => {
            let escape = escape_char.as_ref().map_or("'\\'".to_owned(), ToString::to_string);
            format!("({}ilike_escape({expr}, {pattern}, {escape}))", not(negated))
        }
        Expr::RLike { negated, expr, pattern, .. } => {
            format!("({}mysql_regexp_like({expr}::varchar, {pattern}))", not(negated))
        }
        Expr::Cast { expr, data_type, .. }
        | Expr::Convert { expr, data_type: Some(data_type), .. } => match data_type {
            DataType::Decimal(ExactNumberInfo::None) => {
                format!("as_number({expr})::decimal(10, 0)")
            }
            DataType::Decimal(_) => format!("as_number({expr})::{data_type}"),
            DataType::Date => format!("as_time({expr})::date"),
            DataType::Datetime(_) => format!("as_time({expr})"),
            DataType::Time(..) => format!("try_cast({expr} as time)"),
            DataType::Binary(_) => format!("(({expr})::varchar collate \"binary\")"),
            other if is_whole(other) => format!("as_integer({expr})"),
            other if is_numeric(other) => format!("as_number({expr})"),
            _ => format!("({expr})::varchar"),
        },
        Expr::Position { expr, r#in: text } => format!("mysql_locate({expr}, {text})"),
        // DuckDB's would take off any of the characters, and not the text as a whole.
        Expr::Trim { trim_where, trim_what: Some(what), expr, .. } => match trim_where {
            Some(TrimWhereField::Leading) => format!("without_leading({expr}, {what})"),
            Some(TrimWhereField::Trailing) => format!("without_trailing({expr}, {what})"),
            _ => format!("without_leading(without_trailing({expr}, {what}), {what})"),
        },
        Expr::Collate { expr, collation } if collation.to_string().ends_with("_bin\"") => {
            format!("({expr} collate \"binary\")")
        }
        Expr::Convert { expr, .. } | Expr::Collate { expr, .. } => format!("({expr})"),
        Expr::Function(call)
            if call.name.to_string() == "try_strptime" && !call.to_string().contains("%M") =>
        {
            format!("{call}::date")
        }
        // Unlike DuckDB's, MySQL's is null if any part is.
        Expr::Function(Function { name, args: FunctionArguments::List(list), .. })
            if name.to_string() == "concat" =>
        {
            format!(
                "({})",
                list.args.iter().map(|it| format!("({it})")).collect::<Vec<_>>().join(" || ")
            )
        }
        _ => return None,
    })
}
