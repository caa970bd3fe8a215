//! ARFF's words: bare or quoted, with `%` starting a comment.

use crate::error::{Result, bail};
use std::borrow::Cow;

pub(super) struct Tokens<'a> {
    rest: &'a str,
}

impl<'a> Tokens<'a> {
    pub fn new(line: &'a str) -> Self {
        Self { rest: line }
    }

    /// The first byte of what is left, unless that is a comment.
    pub fn peek(&mut self) -> Option<u8> {
        self.rest = self.rest.trim_ascii_start();
        self.rest.bytes().next().filter(|&byte| byte != b'%')
    }

    /// Passes `byte` if it comes next.
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    /// The next attribute's name.
    pub fn name(&mut self) -> Result<Cow<'a, str>> {
        self.until(|byte| byte.is_ascii_whitespace() || byte == b'{')
    }

    /// The next keyword or index. A numeric attribute's range may follow it directly.
    pub fn word(&mut self) -> Result<Cow<'a, str>> {
        self.until(|byte| byte.is_ascii_whitespace() || b",%{}[(".contains(&byte))
    }

    /// The next value of a list, past its comma. A bare `?` is missing, and comes back empty.
    /// Bare values may hold spaces if `commas` separate them.
    pub fn value(&mut self, commas: bool) -> Result<Cow<'a, str>> {
        let is_bare = !matches!(self.peek(), Some(b'\'' | b'"'));
        let value = self.until(|byte| b",%{}\t".contains(&byte) || (byte == b' ' && !commas))?;
        self.eat(b',');
        Ok(if is_bare && value == "?" { "".into() } else { value })
    }

    fn until(&mut self, ends: impl Fn(u8) -> bool) -> Result<Cow<'a, str>> {
        let Some(quote @ (b'\'' | b'"')) = self.peek() else {
            let end = self.rest.bytes().position(ends).unwrap_or(self.rest.len());
            let (token, rest) = self.rest.split_at(end);
            self.rest = rest;
            return Ok(token.trim_ascii_end().into());
        };
        let inner = &self.rest[1..];
        let mut escaped = false;
        let closes = |byte| {
            let closes = byte == quote && !escaped;
            escaped = byte == b'\\' && !escaped;
            closes
        };
        let Some(end) = inner.bytes().position(closes) else {
            bail!(Malformed, "a quote is not closed")
        };
        self.rest = &inner[end + 1..];
        Ok(unescaped(inner[..end].trim()))
    }
}

fn unescaped(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return text.into();
    }
    let mut chars = text.chars();
    let next = || match chars.next()? {
        '\\' => chars.next().map(|c| match c {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            other => other,
        }),
        other => Some(other),
    };
    std::iter::from_fn(next).collect()
}
