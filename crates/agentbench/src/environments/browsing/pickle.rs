//! Reads Mind2Web's ranks from their Python pickle, as data. Nothing in it is executed, and it may name no class but
//! dictionaries. Crates for pickles either refuse `defaultdict` or hold all 11 million entries.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead, Read};
use std::rc::Rc;

/// The rank of each element, by the step's key and the element's id.
pub type Ranks = HashMap<String, HashMap<String, i64>>;

const MAX_TEXT_BYTES: u64 = 1 << 16;
/// The most values on the stack. A real file has a few thousand there.
const MAX_PENDING: usize = 1 << 20;
/// The most values in the memo, and the most dictionaries. The real file has about six million.
const MAX_KEPT: usize = 1 << 24;

#[derive(Clone)]
enum Object {
    Text(Rc<str>),
    Integer(i64),
    /// Its place in [`Unpickler::mappings`].
    Mapping(usize),
    MappingClass,
    /// A score, or anything else that ranks do not need.
    Other,
}

/// The state of the stack machine that a pickle is a program for.
struct Unpickler<'a, R> {
    bytes: R,
    wanted: &'a HashSet<&'a str>,
    stack: Vec<Object>,
    marks: Vec<usize>,
    memo: Vec<Object>,
    mappings: Vec<Vec<(Rc<str>, Object)>>,
}

/// Reads the ranks of the `wanted` steps, and drops those of all others.
pub fn read_ranks(bytes: impl BufRead, wanted: &HashSet<&str>) -> Result<Ranks, String> {
    let mut unpickler = Unpickler {
        bytes,
        wanted,
        stack: Vec::new(),
        marks: Vec::new(),
        memo: Vec::new(),
        mappings: Vec::new(),
    };
    let root = unpickler.run().map_err(|cause| match cause.kind() {
        io::ErrorKind::UnexpectedEof => "it was cut short".to_owned(),
        _ => cause.to_string(),
    })?;
    let entries = |object: &Object| match object {
        Object::Mapping(place) => unpickler.mappings[*place].as_slice(),
        _ => &[],
    };
    let (_, ranks) =
        entries(&root).iter().find(|it| &*it.0 == "ranks").ok_or("it has no `ranks`")?;
    let rank = |(id, rank): &(Rc<str>, Object)| {
        if let Object::Integer(rank) = rank { Some((id.to_string(), *rank)) } else { None }
    };
    Ok(entries(ranks)
        .iter()
        .map(|(key, step)| (key.to_string(), entries(step).iter().filter_map(rank).collect()))
        .collect())
}

impl<R: BufRead> Unpickler<'_, R> {
    fn run(&mut self) -> io::Result<Object> {
        if self.number(1)? != 0x80 || !(2..=5).contains(&self.number(1)?) {
            return Err(io::Error::other("it is not a pickle of protocol 2 to 5"));
        }
        while self.stack.len().max(self.marks.len()) <= MAX_PENDING
            && self.memo.len().max(self.mappings.len()) <= MAX_KEPT
        {
            match self.number(1)? as u8 {
                b'.' => return self.pop(),
                code => {
                    let object = self.execute(code)?;
                    self.stack.extend(object);
                }
            }
        }
        Err(io::Error::other(format!(
            "it holds over {MAX_KEPT} values, or over {MAX_PENDING} at once, which are the limits"
        )))
    }

    /// Does one of the opcodes that Python's `pickletools` lists, and returns what that puts on the stack.
    fn execute(&mut self, code: u8) -> io::Result<Option<Object>> {
        let width = if b"KqhC\x8c\x8a".contains(&code) { 1 } else { 4 };
        Ok(Some(match code {
            0x95 => return self.number(8).map(|_frame_length| None),
            b'(' => {
                self.marks.push(self.stack.len());
                return Ok(None);
            }
            b'}' => self.new_mapping(),
            b'N' | b')' | 0x88 | 0x89 => Object::Other,
            b'G' => self.number(8).map(|_score| Object::Other)?,
            b'K' | b'J' => Object::Integer(i64::from(self.number(width)? as i32)),
            b'M' => Object::Integer(self.number(2)? as i64),
            0x8c | b'X' => Object::Text(self.text(width)?.into()),
            b'c' => class(&self.line()?, &self.line()?)?,
            0x93 => match (self.pop()?, self.pop()?) {
                (Object::Text(name), Object::Text(module)) => class(&module, &name)?,
                _ => return Err(damaged()),
            },
            0x85 => self.pop().map(|_only_item| Object::Other)?,
            b'R' => match (self.pop()?, self.pop()?) {
                (_, Object::MappingClass) => self.new_mapping(),
                _ => return Err(damaged()),
            },
            0x94 | b'q' | b'r' => {
                let object = self.pop()?;
                let next = self.memo.len() as u64;
                if code != 0x94 && self.number(width)? != next {
                    return Err(damaged());
                }
                self.memo.push(object.clone());
                object
            }
            b'h' | b'j' => self
                .number(width)
                .map(|place| self.memo.get(place as usize).cloned())?
                .ok_or_else(damaged)?,
            b's' => self.set_items(self.stack.len().checked_sub(2))?,
            b'u' => {
                let mark = self.marks.pop();
                self.set_items(mark)?
            }
            _ => {
                return Err(io::Error::other(format!(
                    "it has the opcode {code:#04x}, which a file of ranks does not use"
                )));
            }
        }))
    }

    /// Moves the keys and values from `start` on into the mapping below them.
    fn set_items(&mut self, start: Option<usize>) -> io::Result<Object> {
        let items =
            self.stack.split_off(start.filter(|it| *it <= self.stack.len()).ok_or_else(damaged)?);
        let Object::Mapping(place) = self.pop()? else { return Err(damaged()) };
        for item in items.chunks(2) {
            match item {
                [Object::Text(key), Object::Mapping(unwanted)]
                    if &**key != "ranks" && !self.wanted.contains(&**key) =>
                {
                    self.mappings[*unwanted] = Vec::new()
                }
                [Object::Text(key), value @ (Object::Mapping(_) | Object::Integer(_))] => {
                    self.mappings[place].push((key.clone(), value.clone()))
                }
                _ => {}
            }
        }
        Ok(Object::Mapping(place))
    }

    fn new_mapping(&mut self) -> Object {
        self.mappings.push(Vec::new());
        Object::Mapping(self.mappings.len() - 1)
    }

    fn pop(&mut self) -> io::Result<Object> {
        self.stack.pop().ok_or_else(damaged)
    }

    fn number(&mut self, width: usize) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.bytes.read_exact(&mut bytes[..width]).map(|()| u64::from_le_bytes(bytes))
    }

    fn text(&mut self, width: usize) -> io::Result<String> {
        let length = self.number(width)?;
        if length > MAX_TEXT_BYTES {
            return Err(damaged());
        }
        let mut bytes = vec![0; length as usize];
        self.bytes.read_exact(&mut bytes).map(|()| String::from_utf8_lossy(&bytes).into_owned())
    }

    fn line(&mut self) -> io::Result<String> {
        let mut line = String::new();
        self.bytes
            .by_ref()
            .take(MAX_TEXT_BYTES)
            .read_line(&mut line)
            .map(|_| line.trim_end().to_owned())
    }
}

fn class(module: &str, name: &str) -> io::Result<Object> {
    match (module, name) {
        ("collections", "defaultdict") | ("builtins" | "__builtin__", "dict") => {
            Ok(Object::MappingClass)
        }
        ("builtins" | "__builtin__", "int" | "long" | "float") => Ok(Object::Other),
        _ => Err(io::Error::other(format!(
            "it asks for `{module}.{name}`, but a file of ranks holds only dictionaries and numbers"
        ))),
    }
}

fn damaged() -> io::Error {
    io::Error::other("it is damaged, or not a file of ranks")
}
