//! A database answer as v0.2 reads it, but with a parser of literals where upstream runs it as code.

use serde::Serialize;
use serde_json::Value;
use workbench_core::episode::label_number;
use workbench_core::python::{self, Literal};

/// An agent's answer, split into the items that are compared with a task's labels.
#[derive(Serialize)]
pub struct Answer {
    /// `None` for an item that is no string, which can equal no label.
    answer_items: Vec<Option<String>>,
    /// The only item, if Python can make a float of it.
    answer_number: Option<f64>,
}

impl Answer {
    pub fn read(answer: &Value) -> Answer {
        let raw = Literal::from(answer).into_text();
        let items = match python::parse(raw.trim()).ok().and_then(|it| it.into_literal()) {
            Some(Literal::List(items) | Literal::Tuple(items) | Literal::Set(items)) => items,
            Some(Literal::Dict(entries)) => entries.into_iter().map(|(key, _)| key).collect(),
            // Python takes a string's items to be its characters.
            Some(Literal::Text(text)) => text.chars().map(|it| Literal::Text(it.into())).collect(),
            _ => vec![Literal::Text(raw)],
        };
        let answer_number = match items.as_slice() {
            [Literal::Text(text) | Literal::Number(text)] => float(text),
            [Literal::Constant("True")] => Some(1.0),
            [Literal::Constant("False")] => Some(0.0),
            _ => None,
        };
        let text = |item| if let Literal::Text(text) = item { Some(text) } else { None };
        Answer { answer_items: items.into_iter().map(text).collect(), answer_number }
    }

    /// Whether it equals the labels, as a number or as a set. `sql/store/grade.sql` grades imported answers alike.
    pub fn is_right(&self, labels: &[String]) -> bool {
        if let (Some(answer), Some(label)) = (self.answer_number, label_number(labels)) {
            return answer == label;
        }
        let is_label = |item: &Option<String>| item.as_ref().is_some_and(|it| labels.contains(it));
        self.answer_items.iter().all(is_label)
            && labels.iter().all(|it| self.answer_items.iter().flatten().any(|item| item == it))
    }
}

fn float(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|it: &f64| it.is_finite())
}
