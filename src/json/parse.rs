//! `JSON.parse`, lone surrogates included.

use foldhash::HashMap;

use super::{Arena, DEPTH_MAX, Shape, Text, Value, spell};
use crate::error::{Error, Result};
use crate::{bail, error};

/// Parses JSON text. A repeated key is kept twice: JavaScript settles that when it builds the object.
pub fn parse<'a>(arena: &'a Arena, text: &'a str) -> Result<Value<'a>> {
    let mut parser = Parser { arena, text, at: 0, keys: Vec::new(), values: Vec::new(), shapes: HashMap::default() };
    let value = parser.value(0)?;
    if parser.peek().is_some() { Err(parser.unexpected()) } else { Ok(value) }
}

struct Parser<'a> {
    arena: &'a Arena,
    text: &'a str,
    at: usize,
    /// Members of the containers that are still open.
    keys: Vec<Text<'a>>,
    values: Vec<Value<'a>>,
    shapes: HashMap<&'a [Text<'a>], &'a Shape<'a>>,
}

impl<'a> Parser<'a> {
    fn unexpected(&self) -> Error {
        match self.text.get(self.at..).and_then(|rest| rest.chars().next()) {
            Some(found) => error!(Type, "invalid JSON: unexpected {found:?} at byte {}", self.at),
            None => error!(Type, "invalid JSON: the text ends too soon"),
        }
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Option<u8> {
        self.at += self.rest().iter().take_while(|byte| b" \t\n\r".contains(byte)).count();
        self.rest().first().copied()
    }

    fn take(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token.as_bytes());
        self.at += if found { token.len() } else { 0 };
        found
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        self.peek();
        if self.take(token) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn value(&mut self, depth: usize) -> Result<Value<'a>> {
        match self.peek() {
            Some(b'"') => self.string().map(Value::String),
            Some(b'[' | b'{') if depth == DEPTH_MAX => bail!(Range, "JSON is nested deeper than {DEPTH_MAX} levels"),
            Some(b'[') => {
                let items = self.members("]", |parser| parser.value(depth + 1))?;
                Ok(self.arena.array_of(items))
            }
            Some(b'{') => self.object(depth),
            _ if self.take("null") => Ok(Value::Null),
            _ if self.take("true") => Ok(Value::Bool(true)),
            _ if self.take("false") => Ok(Value::Bool(false)),
            _ => self.number(),
        }
    }

    fn members(&mut self, close: &str, member: impl Fn(&mut Self) -> Result<Value<'a>>) -> Result<&'a [Value<'a>]> {
        let first = self.values.len();
        self.at += 1;
        loop {
            self.peek();
            if self.take(close) {
                return Ok(self.arena.slice(self.values.drain(first..)));
            }
            if self.values.len() > first {
                self.expect(",")?;
            }
            let value = member(self)?;
            self.values.push(value);
        }
    }

    fn object(&mut self, depth: usize) -> Result<Value<'a>> {
        let first = self.keys.len();
        let values = self.members("}", |parser| {
            let key = parser.string()?;
            parser.keys.push(key);
            parser.expect(":")?;
            parser.value(depth + 1)
        })?;
        let shape = self.shapes.get(&self.keys[first..]).copied().unwrap_or_else(|| {
            let shape = self.arena.shape(self.arena.slice(self.keys[first..].iter().copied()));
            self.shapes.insert(shape.keys, shape);
            shape
        });
        self.keys.truncate(first);
        Ok(self.arena.object_of(shape, values))
    }

    fn string(&mut self) -> Result<Text<'a>> {
        self.expect("\"")?;
        let start = self.at;
        // `\/` and `\u` may spell what has a shorter spelling, and ours must be the only one.
        let mut respell = false;
        loop {
            self.at += self.rest().iter().take_while(|byte| !matches!(byte, b'"' | b'\\' | ..b' ')).count();
            match self.rest() {
                [b'"', ..] => break,
                escape @ [b'\\', letter, ..] => {
                    self.at += spell::unescape(escape).ok_or_else(|| self.unexpected())?.1;
                    respell |= matches!(letter, b'u' | b'/');
                }
                _ => return Err(self.unexpected()),
            }
        }
        let text = Text::from_spelled(&self.text[start..self.at]);
        self.at += 1;
        Ok(if respell { self.arena.text_from_units(&text.units()) } else { text })
    }

    fn number(&mut self) -> Result<Value<'a>> {
        let start = self.at;
        self.take("-");
        if !self.take("0") {
            self.digits()?;
        }
        if self.take(".") {
            self.digits()?;
        }
        if self.take("e") || self.take("E") {
            let _ = self.take("+") || self.take("-");
            self.digits()?;
        }
        self.text[start..self.at].parse().map(Value::Number).map_err(|_| self.unexpected())
    }

    fn digits(&mut self) -> Result<()> {
        let count = self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        if count > 0 { Ok(()) } else { Err(self.unexpected()) }
    }
}
