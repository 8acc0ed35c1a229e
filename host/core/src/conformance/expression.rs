//! Selection expressions. From the loosest to the tightest: `or`, `and`, `not`, comparisons.

use super::PixitKind;
use super::items::{Items, Value, is_name_char, parse_integer};
use super::review::Parameter;
use crate::text::quoted;
use std::cmp::Ordering::{self, Equal, Greater, Less};

/// How deep parentheses and negations may nest.
pub const MAX_EXPRESSION_DEPTH: usize = 64;

/// Well typed, over the items that it was parsed against.
#[derive(Clone, Debug)]
pub(super) enum Expression {
    /// Holds if the operands are in one of these orders. An item alone is compared with `true`.
    Compare(Operand, &'static [Ordering], Operand),
    Not(Box<Expression>),
    All(Vec<Expression>),
    Any(Vec<Expression>),
}

#[derive(Clone, Debug)]
pub(super) enum Operand {
    Item(usize),
    Literal(Value),
}

impl Expression {
    pub fn constant(value: bool) -> Self {
        if value { Expression::All(Vec::new()) } else { Expression::Any(Vec::new()) }
    }

    pub fn parse(text: &str, items: &Items) -> Result<Self, String> {
        let mut parser = Parser { rest: text, token: Token::End, written: "", items, depth: 0 };
        parser.advance()?;
        let expression = parser.any()?;
        if parser.token == Token::End { Ok(expression) } else { Err(parser.expected("`and` or `or`")) }
    }

    pub fn holds(&self, parameters: &[Parameter]) -> bool {
        match self {
            Expression::Compare(left, orders, right) => {
                orders.contains(&left.value(parameters).cmp(right.value(parameters)))
            }
            Expression::Not(inner) => !inner.holds(parameters),
            Expression::All(parts) => parts.iter().all(|part| part.holds(parameters)),
            Expression::Any(parts) => parts.iter().any(|part| part.holds(parameters)),
        }
    }

    /// Adds the places of the items that make the expression what it is.
    pub fn deciding_items(&self, parameters: &[Parameter], places: &mut Vec<usize>) {
        match self {
            Expression::Compare(left, _, right) => places.extend([left, right].into_iter().filter_map(Operand::place)),
            Expression::Not(inner) => inner.deciding_items(parameters, places),
            Expression::All(parts) | Expression::Any(parts) => {
                let outcome = self.holds(parameters);
                for part in parts.iter().filter(|part| part.holds(parameters) == outcome) {
                    part.deciding_items(parameters, places);
                }
            }
        }
    }
}

impl Operand {
    fn place(&self) -> Option<usize> {
        match self {
            Operand::Item(place) => Some(*place),
            Operand::Literal(_) => None,
        }
    }

    fn value<'a>(&'a self, parameters: &'a [Parameter]) -> &'a Value {
        match self {
            Operand::Item(place) => &parameters[*place].value,
            Operand::Literal(value) => value,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
enum Token {
    Not,
    And,
    Or,
    Open,
    Close,
    Comparison(&'static [Ordering]),
    Literal(Value),
    Name,
    End,
}

/// Each before any that it starts with.
const SYMBOLS: &[(&str, Token)] = &[
    ("==", Token::Comparison(&[Equal])),
    ("!=", Token::Comparison(&[Less, Greater])),
    ("<=", Token::Comparison(&[Less, Equal])),
    (">=", Token::Comparison(&[Greater, Equal])),
    ("=", Token::Comparison(&[Equal])),
    ("<", Token::Comparison(&[Less])),
    (">", Token::Comparison(&[Greater])),
    ("&&", Token::And),
    ("&", Token::And),
    ("||", Token::Or),
    ("|", Token::Or),
    ("!", Token::Not),
    ("(", Token::Open),
    (")", Token::Close),
];

fn word_token(word: &str) -> Token {
    match word.to_ascii_lowercase().as_str() {
        "not" => Token::Not,
        "and" => Token::And,
        "or" => Token::Or,
        "true" => Token::Literal(Value::Boolean(true)),
        "false" => Token::Literal(Value::Boolean(false)),
        _ => parse_integer(word).map_or(Token::Name, |number| Token::Literal(Value::Integer(number))),
    }
}

/// Whether an expression reads this word as something other than an item.
pub(super) fn is_reserved(word: &str) -> bool {
    word_token(word) != Token::Name
}

const BOOLEAN: &str = "a boolean";
const INTEGER: &str = "an integer";
const TEXT: &str = "text";

struct Parser<'a> {
    rest: &'a str,
    token: Token,
    /// The token's text.
    written: &'a str,
    items: &'a Items,
    depth: usize,
}

impl Parser<'_> {
    fn advance(&mut self) -> Result<(), String> {
        let text = self.rest.trim_start();
        let (token, length) = match text.chars().next() {
            None => (Token::End, 0),
            Some(quote @ ('"' | '\'')) => {
                let (inner, _) = text[1..].split_once(quote).ok_or("a quote is never closed")?;
                (Token::Literal(Value::Text(inner.to_owned())), inner.len() + 2)
            }
            Some(first) if is_name_char(first) => {
                let length = text.find(|c| !is_name_char(c)).unwrap_or(text.len());
                (word_token(&text[..length]), length)
            }
            Some(first) => match SYMBOLS.iter().find(|(symbol, _)| text.starts_with(symbol)) {
                Some((symbol, token)) => (token.clone(), symbol.len()),
                None => return Err(format!("unexpected character {first:?}")),
            },
        };
        self.token = token;
        (self.written, self.rest) = text.split_at(length);
        Ok(())
    }

    fn eat(&mut self, token: &Token) -> Result<bool, String> {
        if self.token == *token { self.advance().map(|()| true) } else { Ok(false) }
    }

    fn expected(&self, what: &str) -> String {
        let found = if self.token == Token::End { "the end".to_owned() } else { quoted(self.written) };
        format!("expected {what}, found {found}")
    }

    fn list(
        &mut self,
        between: &Token,
        part: fn(&mut Self) -> Result<Expression, String>,
    ) -> Result<Vec<Expression>, String> {
        let mut parts = vec![part(self)?];
        while self.eat(between)? {
            parts.push(part(self)?);
        }
        Ok(parts)
    }

    fn any(&mut self) -> Result<Expression, String> {
        self.list(&Token::Or, Self::all).map(Expression::Any)
    }

    fn all(&mut self) -> Result<Expression, String> {
        self.list(&Token::And, Self::unary).map(Expression::All)
    }

    fn nested(&mut self, inner: fn(&mut Self) -> Result<Expression, String>) -> Result<Expression, String> {
        if self.depth == MAX_EXPRESSION_DEPTH {
            return Err(format!("it nests deeper than the limit of {MAX_EXPRESSION_DEPTH}"));
        }
        self.depth += 1;
        let expression = inner(self);
        self.depth -= 1;
        expression
    }

    fn unary(&mut self) -> Result<Expression, String> {
        if self.eat(&Token::Not)? {
            Ok(Expression::Not(Box::new(self.nested(Self::unary)?)))
        } else if self.eat(&Token::Open)? {
            let inner = self.nested(Self::any)?;
            if self.eat(&Token::Close)? { Ok(inner) } else { Err(self.expected("`)`")) }
        } else {
            self.comparison()
        }
    }

    fn comparison(&mut self) -> Result<Expression, String> {
        let left_text = self.written;
        let (left, left_type) = self.operand()?;
        let Token::Comparison(orders) = self.token else {
            return match left_type {
                BOOLEAN => Ok(Expression::Compare(left, &[Equal], Operand::Literal(Value::Boolean(true)))),
                _ => Err(format!("{} is {left_type}, so it must be compared with something", quoted(left_text))),
            };
        };
        self.advance()?;
        let right_text = self.written;
        let (right, right_type) = self.operand()?;
        if left_type != right_type {
            return Err(format!("{} is {left_type}, but {} is {right_type}", quoted(left_text), quoted(right_text)));
        }
        if left_type != INTEGER && orders.contains(&Less) != orders.contains(&Greater) {
            return Err(format!("{} is {left_type}, so only `==` and `!=` apply", quoted(left_text)));
        }
        Ok(Expression::Compare(left, orders, right))
    }

    /// With the name of its type.
    fn operand(&mut self) -> Result<(Operand, &'static str), String> {
        let operand = match &self.token {
            Token::Literal(value) => {
                let kind = match value {
                    Value::Boolean(_) => BOOLEAN,
                    Value::Integer(_) => INTEGER,
                    Value::Text(_) => TEXT,
                };
                (Operand::Literal(value.clone()), kind)
            }
            Token::Name => {
                let place = self.items.place(self.written).ok_or_else(|| self.unknown_item())?;
                let kind = match self.items.all[place].kind {
                    PixitKind::Boolean => BOOLEAN,
                    PixitKind::Integer { .. } => INTEGER,
                    PixitKind::Text => TEXT,
                };
                (Operand::Item(place), kind)
            }
            _ => return Err(self.expected("an item or a value")),
        };
        self.advance()?;
        Ok(operand)
    }

    fn unknown_item(&self) -> String {
        let hint = self.items.nearest(self.written).map(|near| format!("; did you mean {}?", quoted(near)));
        format!("{} is no PICS or PIXIT item{}", quoted(self.written), hint.unwrap_or_default())
    }
}
