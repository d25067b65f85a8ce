//! What names mean while a statement is bound, and the rows that they read while it runs.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use sqlparser::ast::{Expr, Select, SelectItem};

use super::aggregates::Aggregate;
use super::value::{Kind, numeric_prefix};
use super::windows::Window;
use super::{Database, Result, Row, Value, is_same_name, refuse};

/// What a whole query can see.
#[derive(Clone)]
pub struct Context<'a> {
    pub database: &'a Database,
    /// The results of `WITH`, the innermost last.
    pub with_results: Vec<(String, Vec<Column>, Rc<Vec<Row>>)>,
    /// The tables that are being changed, which a subquery may read only through a derived table.
    pub changing_tables: Vec<String>,
}

/// One level of a query. Each has one [`Frame`] when it runs.
pub struct Scope<'a> {
    pub context: &'a Context<'a>,
    pub outer: Option<&'a Scope<'a>>,
    pub columns: Vec<Column>,
    pub select: Option<&'a Select>,
    pub clause: Cell<Clause>,
    /// The values that follow the columns in each row.
    pub slots: RefCell<Vec<Slot>>,
    /// The columns that were read outside any aggregate and are not grouped by.
    pub ungrouped_columns: RefCell<Vec<usize>>,
    /// How often a name was looked up here. A subquery that adds to it is correlated, and any other need run only once.
    pub num_reads: Cell<usize>,
}

/// Which part of a query is being bound. That decides what its names may refer to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clause {
    Where,
    /// The arguments of an aggregate.
    Aggregate,
    Select,
    Having,
    Order,
}

/// A column that a query reads or gives.
#[derive(Clone)]
pub struct Column {
    pub table: String,
    pub name: String,
    pub kind: Kind,
    /// Whether it is left out of `*`, and found only with its table's name.
    pub is_hidden: bool,
    pub is_derived: bool,
}

/// A value that is computed for each row or group, and kept after its columns.
pub enum Slot {
    /// A key of `GROUP BY`.
    Key(Expr, Node),
    /// `GROUPING()` of the key in this slot.
    Grouping(usize),
    Aggregate(Aggregate),
    Window(Window),
}

/// The current row of one level of a query, and of the levels around it.
pub struct Frame<'a> {
    pub row: &'a [Value],
    pub outer: Option<&'a Frame<'a>>,
    pub database: &'a Database,
}

/// A bound expression.
#[derive(Clone)]
pub struct Node {
    pub kind: Kind,
    /// Where it is in its own scope's rows, if it is nothing but a column.
    pub column: Option<usize>,
    value: Rc<Evaluate>,
}

type Evaluate = dyn Fn(&Frame<'_>) -> Result<Value>;

impl<'a> Context<'a> {
    pub fn new(database: &'a Database) -> Self {
        Context { database, with_results: Vec::new(), changing_tables: Vec::new() }
    }

    pub fn scope(&'a self) -> Scope<'a> {
        Scope {
            context: self,
            outer: None,
            columns: Vec::new(),
            select: None,
            clause: Clause::Where.into(),
            slots: RefCell::default(),
            ungrouped_columns: RefCell::default(),
            num_reads: Cell::default(),
        }
    }

    pub fn value_of(&self, expr: &Expr) -> Result<Value> {
        self.scope().bind(expr)?.value(&self.database.frame())
    }
}

impl<'a> Scope<'a> {
    pub fn inner(&'a self, context: &'a Context<'a>, columns: Vec<Column>) -> Scope<'a> {
        Scope { outer: Some(self), columns, ..context.scope() }
    }

    pub fn bind_in(&self, clause: Clause, expr: &Expr) -> Result<Node> {
        let before = self.clause.replace(clause);
        let node = self.bind(expr);
        self.clause.set(before);
        node
    }

    /// Whether what is bound now reads groups, if the query has any.
    pub fn is_after_grouping(&self) -> bool {
        matches!(self.clause.get(), Clause::Select | Clause::Having | Clause::Order)
    }

    pub fn add_slot(&self, slot: Slot, kind: Kind) -> Node {
        self.slots.borrow_mut().push(slot);
        Node::at(self.columns.len() + self.slots.borrow().len() - 1, kind)
    }

    /// The slot of the first key of `GROUP BY` that `matches`, and what reads it. There is none before grouping.
    pub fn group_key(&self, matches: impl Fn(&Expr, &Node) -> bool) -> Option<(usize, Node)> {
        self.slots.borrow().iter().enumerate().find_map(|(at, slot)| match slot {
            Slot::Key(expr, node) if self.is_after_grouping() && matches(expr, node) => {
                Some((at, Node::at(self.columns.len() + at, node.kind)))
            }
            _ => None,
        })
    }

    pub fn find(&self, table: Option<&str>, name: &str) -> Result<Option<usize>> {
        let fits = |it: &Column| {
            is_same_name(&it.name, name) && table.map_or(!it.is_hidden, |table| it.table == table)
        };
        let mut found = (0..self.columns.len()).filter(|at| fits(&self.columns[*at]));
        match (found.next(), found.next()) {
            (first, None) => Ok(first),
            _ => refuse(format!("Column '{name}' is ambiguous")),
        }
    }

    /// Binds the column at this position, as a key of `GROUP BY` if it is one.
    pub fn column(&self, at: usize) -> Node {
        if let Some((_, key)) = self.group_key(|_, key| key.column == Some(at)) {
            return key;
        }
        if self.is_after_grouping() {
            self.ungrouped_columns.borrow_mut().push(at);
        }
        Node { column: Some(at), ..Node::at(at, self.columns[at].kind) }
    }

    /// The item of the select list that has this alias.
    pub fn aliased(&self, name: &str) -> Option<&'a Expr> {
        self.select?.projection.iter().find_map(|item| match item {
            SelectItem::ExprWithAlias { expr, alias } if is_same_name(&alias.value, name) => {
                Some(expr)
            }
            _ => None,
        })
    }

    /// Binds a name: to a column here, an alias in the select list, or a column of an outer query.
    pub fn resolve(&self, table: Option<&str>, name: &str) -> Result<Node> {
        self.num_reads.set(self.num_reads.get() + 1);
        let sees_aliases =
            table.is_none() && matches!(self.clause.get(), Clause::Having | Clause::Order);
        let alias = if sees_aliases { self.aliased(name) } else { None };
        let column = match self.find(table, name) {
            Ok(column) => column,
            // An alias settles a name that several columns have.
            Err(_) if alias.is_some() => None,
            Err(failure) => return Err(failure),
        };
        let is_key = |at| self.group_key(|_, key| key.column == Some(at)).is_some();
        // `HAVING` sees only what is selected or grouped by.
        let is_seen = |at: &usize| {
            self.clause.get() != Clause::Having
                || is_key(*at)
                || (alias.is_none() && self.ungrouped_columns.borrow().contains(at))
        };
        match (column.filter(is_seen), alias, self.outer) {
            (Some(at), ..) => Ok(self.column(at)),
            (None, Some(expr), _) => self.bind_in(Clause::Select, expr),
            (None, None, Some(outer)) => {
                let node = outer.resolve(table, name)?;
                Ok(Node::new(node.kind, move |frame| node.value(frame.outer.unwrap_or(frame))))
            }
            (None, None, None) => refuse(format!(
                "Unknown column '{}{name}'",
                table.map(|it| format!("{it}.")).unwrap_or_default()
            )),
        }
    }
}

impl Column {
    pub fn new(table: &str, name: &str, kind: Kind) -> Self {
        Column {
            table: table.to_owned(),
            name: name.to_owned(),
            kind,
            is_hidden: false,
            is_derived: false,
        }
    }
}

impl<'a> Frame<'a> {
    pub fn inner(&'a self, row: &'a [Value]) -> Frame<'a> {
        Frame { row, outer: Some(self), database: self.database }
    }

    pub fn values(&self, nodes: &[Node]) -> Result<Row> {
        nodes.iter().map(|it| it.value(self)).collect()
    }

    /// Whether the condition is true of this row. With no condition, every row passes.
    pub fn passes(&self, condition: Option<&Node>) -> Result<bool> {
        condition.map_or(Ok(true), |it| Ok(it.value(self)?.is_true()))
    }
}

impl Node {
    pub fn new(kind: Kind, value: impl Fn(&Frame<'_>) -> Result<Value> + 'static) -> Self {
        Node { kind, column: None, value: Rc::new(value) }
    }

    pub fn constant(value: Value) -> Self {
        Node::new(value.kind(), move |_| Ok(value.clone()))
    }

    /// Reads this position of the current row.
    pub fn at(at: usize, kind: Kind) -> Self {
        Node::new(kind, move |frame| Ok(frame.row.get(at).cloned().into()))
    }

    pub fn value(&self, frame: &Frame<'_>) -> Result<Value> {
        (self.value)(frame)
    }

    pub fn map(self, kind: Kind, convert: impl Fn(Value) -> Value + 'static) -> Self {
        Node::new(kind, move |frame| self.value(frame).map(&convert))
    }

    /// The expression as a number: text becomes a double. MySQL warns if there is more to the text, but not for a
    /// `TEXT` column as it stands.
    pub fn numeric(self) -> Self {
        if self.kind != Kind::Text {
            return self;
        }
        Node::new(Kind::Number, move |frame| match self.value(frame)? {
            Value::Null => Ok(Value::Null),
            value => {
                if self.column.is_none() && numeric_prefix(&value.text()).1 {
                    frame
                        .database
                        .warn(|| format!("Truncated incorrect DOUBLE value: '{}'", value.text()))?;
                }
                Ok(value.to_double().into())
            }
        })
    }
}
