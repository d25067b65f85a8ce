//! `CREATE`, `ALTER`, `DROP` and their like.

use std::collections::HashSet;
use std::rc::Rc;

use sqlparser::ast::{
    AlterTableOperation as Operation, ColumnDef, ColumnOption, CreateTable, CreateTableLikeKind,
    DataType, ExactNumberInfo, Ident, MySQLColumnPosition, ObjectName, ObjectType,
    RenameTableNameKind, Statement, TimezoneInfo,
};

use super::casts::Type;
use super::scope::Context;
use super::{
    Database, Field, Result, Table, Value, no_table, parsing, refuse, table_name, unsupported,
};

impl Database {
    pub(super) fn define(&mut self, statement: &Statement) -> Result<()> {
        self.is_strict.set(true);
        match statement {
            Statement::CreateTable(create)
                if create.if_not_exists && self.tables.contains_key(&table_name(&create.name)?) =>
            {
                Ok(())
            }
            Statement::CreateTable(create) => self
                .new_table(create)
                .and_then(|table| self.create(&table_name(&create.name)?, table)),
            Statement::CreateView(view) => {
                let name = table_name(&view.name)?;
                // Bound without its old self, it cannot come to read itself.
                let old = self.views.remove(&name);
                let is_free =
                    !self.tables.contains_key(&name) && (view.or_replace || old.is_none());
                let checked = if is_free {
                    Context::new(self).rows_of(&view.query).map(drop)
                } else {
                    refuse(format!("Table '{name}' already exists"))
                };
                if checked.is_ok() {
                    self.views.insert(name, (*view.query).clone());
                } else if let Some(old) = old {
                    self.views.insert(name, old);
                }
                checked
            }
            Statement::AlterTable(alter) => {
                alter.operations.iter().try_for_each(|operation| self.alter(&alter.name, operation))
            }
            Statement::RenameTable(renames) => {
                renames.iter().try_for_each(|it| self.rename(&it.old_name, &it.new_name))
            }
            Statement::Truncate(truncate) => truncate.table_names.iter().try_for_each(|it| {
                self.table_mut(&table_name(&it.name)?).map(|table| table.rows = Rc::default())
            }),
            Statement::Drop {
                object_type: kind @ (ObjectType::Table | ObjectType::View),
                if_exists,
                names,
                ..
            } => names.iter().try_for_each(|name| {
                let name = table_name(name)?;
                let was_there = if *kind == ObjectType::Table {
                    self.tables.remove(&name).is_some()
                } else {
                    self.views.remove(&name).is_some()
                };
                if was_there || *if_exists {
                    Ok(())
                } else {
                    refuse(format!("Unknown table '{name}'"))
                }
            }),
            other => {
                unsupported(other.to_string().split(' ').take(2).collect::<Vec<_>>().join(" "))
            }
        }
    }

    pub(super) fn create(&mut self, name: &str, table: Table) -> Result<()> {
        check_names(&table)?;
        if self.tables.contains_key(name) || self.views.contains_key(name) {
            return refuse(format!("Table '{name}' already exists"));
        }
        self.tables.insert(name.to_owned(), table);
        Ok(())
    }

    fn new_table(&mut self, create: &CreateTable) -> Result<Table> {
        let mut table = Table { is_temporary: create.temporary, ..Table::default() };
        for ColumnDef { name, data_type, options } in &create.columns {
            table.fields.push(self.field(name, data_type, options.iter().map(|it| &it.option))?);
        }
        if !create.constraints.is_empty() {
            self.unlike_mysql = Some("A key or constraint".to_owned());
        }
        if let Some(CreateTableLikeKind::Plain(like) | CreateTableLikeKind::Parenthesized(like)) =
            &create.like
        {
            table.fields.clone_from(&self.table(&table_name(&like.name)?)?.fields);
        }
        if let Some(query) = &create.query {
            if !table.fields.is_empty() {
                return unsupported("CREATE TABLE with both columns and a query");
            }
            let (columns, rows) = Context::new(self).rows_of(query)?;
            let field = |(at, column): (usize, &super::scope::Column)| {
                Field::new(&column.name, type_of(rows.iter().map(|row| &row[at])))
            };
            table.fields = columns.iter().enumerate().map(field).collect();
            table.rows = Rc::new(
                rows.into_iter()
                    .map(|row| row.into_iter().map(Value::round_to_shown).collect())
                    .collect(),
            );
        }
        Ok(table)
    }

    fn field<'a>(
        &mut self,
        name: &Ident,
        data_type: &DataType,
        options: impl IntoIterator<Item = &'a ColumnOption>,
    ) -> Result<Field> {
        Type::of_column(data_type)?;
        let mut field = Field::new(&parsing::name(name)?, data_type.clone());
        for option in options {
            match option {
                ColumnOption::NotNull => field.is_not_null = true,
                ColumnOption::Default(value) => field.default = Some(value.clone()),
                ColumnOption::Null | ColumnOption::Comment(_) | ColumnOption::CharacterSet(_) => {}
                _ if option.to_string() == "AUTO_INCREMENT" => field.is_auto_increment = true,
                other => self.unlike_mysql = Some(format!("A column with {other}")),
            }
        }
        Ok(field)
    }

    fn alter(&mut self, name: &ObjectName, operation: &Operation) -> Result<()> {
        let mut table = self.table(&table_name(name)?)?.clone();
        // Each operation takes a column out, puts one in, or does both.
        let (old, new, place) = match operation {
            Operation::AddColumn {
                column_def: ColumnDef { name, data_type, options },
                column_position,
                ..
            } => (
                None,
                Some(self.field(name, data_type, options.iter().map(|it| &it.option))?),
                column_position,
            ),
            Operation::ModifyColumn { col_name, data_type, options, column_position } => {
                (Some(col_name), Some(self.field(col_name, data_type, options)?), column_position)
            }
            Operation::ChangeColumn { old_name, new_name, data_type, options, column_position } => {
                (Some(old_name), Some(self.field(new_name, data_type, options)?), column_position)
            }
            Operation::RenameColumn { old_column_name, new_column_name } => (
                Some(old_column_name),
                Some(Field {
                    name: parsing::name(new_column_name)?,
                    ..table.fields[table.position(&old_column_name.value)?].clone()
                }),
                &None,
            ),
            Operation::DropColumn { column_names, .. } if column_names.len() == 1 => {
                (column_names.first(), None, &None)
            }
            Operation::RenameTable {
                table_name: RenameTableNameKind::As(new) | RenameTableNameKind::To(new),
            } => return self.rename(name, new),
            other => return unsupported(format!("ALTER TABLE {other}")),
        };
        let old = old.map(|it| table.position(&parsing::name(it)?)).transpose()?;
        let rows = Rc::make_mut(&mut table.rows);
        let values: Vec<_> = rows.iter_mut().map(|row| old.map(|at| row.remove(at))).collect();
        if let Some(at) = old {
            table.fields.remove(at);
        }
        if let Some(field) = new {
            let at = match place {
                Some(MySQLColumnPosition::First) => 0,
                Some(MySQLColumnPosition::After(other)) => table.position(&other.value)? + 1,
                None => old.unwrap_or(table.fields.len()),
            };
            let mut column = Vec::new();
            for value in values {
                column.push(field.value_to_store(value, column.iter(), &Context::new(self))?);
            }
            for (row, value) in Rc::make_mut(&mut table.rows).iter_mut().zip(column) {
                row.insert(at, value);
            }
            table.fields.insert(at, field);
        }
        check_names(&table)?;
        *self.table_mut(&table_name(name)?)? = table;
        Ok(())
    }

    fn rename(&mut self, old: &ObjectName, new: &ObjectName) -> Result<()> {
        let old = table_name(old)?;
        let table = self.tables.remove(&old).ok_or_else(|| no_table(&old))?;
        self.create(&table_name(new)?, table)
    }
}

fn check_names(table: &Table) -> Result<()> {
    let mut seen = HashSet::new();
    match table.fields.iter().find(|it| !seen.insert(it.name.to_lowercase()) || it.name.is_empty())
    {
        Some(field) => refuse(format!("Duplicate column name '{}'", field.name)),
        None if seen.is_empty() => refuse("A table must have at least one column"),
        None => Ok(()),
    }
}

/// The type of a column that a query fills, by its first value that is not null.
fn type_of<'a>(mut values: impl Iterator<Item = &'a Value>) -> DataType {
    match values.find(|it| !it.is_null()) {
        Some(Value::Integer(_) | Value::Unsigned(_)) => DataType::BigInt(None),
        Some(Value::Decimal(_, places)) => {
            DataType::Decimal(ExactNumberInfo::PrecisionAndScale(65, *places))
        }
        Some(Value::Double(_)) => DataType::Double(ExactNumberInfo::None),
        Some(Value::Date(_)) => DataType::Date,
        Some(Value::DateTime(_)) => DataType::Datetime(None),
        Some(Value::Time(_)) => DataType::Time(None, TimezoneInfo::None),
        _ => DataType::Text,
    }
}
