//! What a conformance suite adds to a case: proformas, typed answers, preambles and logged PDUs.

use crate::bindings::recorder::{self, Direction, Pdu};
use crate::bindings::types::{self, PicsItem, PicsStatus, PixitItem, PixitType};
use crate::index::doc_text;
use crate::step;
use std::fmt::Display;
use std::str::FromStr;

pub use crate::step::preamble;

/// Declares a constant for each PICS and PIXIT item, and `PROFORMAS` for `#[case(proformas = PROFORMAS)]`.
///
/// ```
/// teebox_sdk::proformas! {
///     title: "Echo protocol, suite 1.0",
///     pics {
///         /// Echoes over TCP.
///         TCP = "tcp", mandatory;
///         /// Echoes over UDP.
///         UDP = "udp", optional;
///         /// Answers broadcasts.
///         BROADCAST = "broadcast", conditional("udp");
///     }
///     pixit {
///         /// The server's port.
///         PORT: u16 = "port", range(1, 65535), default(7);
///         /// What the server wants to hear first.
///         PASSWORD: String = "password", secret;
///     }
/// }
/// ```
#[macro_export]
macro_rules! proformas {
    (
        title: $title:expr,
        pics { $(
            $(#[doc = $pics_doc:literal])* $pics:ident = $pics_name:literal, $status:ident $(($condition:expr))?;
        )* }
        pixit { $(
            $(#[doc = $pixit_doc:literal])*
            $pixit:ident: $type:ty = $pixit_name:literal $(, $option:ident $(($($value:expr),*))?)*;
        )* }
    ) => {
        $(
            $(#[doc = $pics_doc])*
            pub const $pics: $crate::conformance::Pics =
                $crate::conformance::Pics::$status($pics_name, ::core::concat!($($pics_doc, "\n"),*) $(, $condition)?);
        )*
        $(
            $(#[doc = $pixit_doc])*
            pub const $pixit: $crate::conformance::Pixit<$type> =
                $crate::conformance::Pixit::<$type>::new($pixit_name, ::core::concat!($($pixit_doc, "\n"),*))
                    $(.$option($($($value),*)?))*;
        )*
        /// The forms of this suite.
        pub const PROFORMAS: $crate::conformance::Proformas =
            $crate::conformance::Proformas { title: $title, pics: &[$($pics),*], pixit: &[$(&$pixit),*] };
    };
}

/// The forms of a suite. [`proformas!`] makes them.
#[derive(Clone, Copy)]
pub struct Proformas {
    #[doc(hidden)]
    pub title: &'static str,
    #[doc(hidden)]
    pub pics: &'static [Pics],
    #[doc(hidden)]
    pub pixit: &'static [&'static dyn Question],
}

impl Proformas {
    pub(crate) fn describe(self) -> types::Proformas {
        types::Proformas {
            title: self.title.into(),
            pics: self.pics.iter().map(Pics::describe).collect(),
            pixit: self.pixit.iter().map(|item| item.describe()).collect(),
        }
    }
}

/// A capability that an implementation may claim.
#[derive(Clone, Copy)]
pub struct Pics {
    name: &'static str,
    description: &'static str,
    status: Status,
}

#[derive(Clone, Copy)]
enum Status {
    Mandatory,
    Optional,
    Conditional(&'static str),
}

impl Pics {
    pub const fn mandatory(name: &'static str, description: &'static str) -> Self {
        Self { name, description, status: Status::Mandatory }
    }

    pub const fn optional(name: &'static str, description: &'static str) -> Self {
        Self { name, description, status: Status::Optional }
    }

    /// Mandatory where the expression holds, else optional.
    pub const fn conditional(name: &'static str, description: &'static str, expression: &'static str) -> Self {
        Self { name, description, status: Status::Conditional(expression) }
    }

    /// Whether the implementation claims it.
    #[track_caller]
    pub fn get(&self) -> bool {
        answer(self.name)
    }

    fn describe(&self) -> PicsItem {
        let status = match self.status {
            Status::Mandatory => PicsStatus::Mandatory,
            Status::Optional => PicsStatus::Optional,
            Status::Conditional(expression) => PicsStatus::Conditional(expression.into()),
        };
        PicsItem { name: self.name.into(), description: doc_text(self.description), status }
    }
}

/// A parameter that the lab supplies.
pub struct Pixit<T: Answer> {
    name: &'static str,
    description: &'static str,
    kind: PixitType,
    default: Option<T::Literal>,
    secret: bool,
}

impl<T: Answer> Pixit<T> {
    pub const fn new(name: &'static str, description: &'static str) -> Self {
        Self { name, description, kind: T::KIND, default: None, secret: false }
    }

    /// Narrows an integer to `least..=greatest`.
    pub const fn range(self, least: i64, greatest: i64) -> Self {
        let fits = matches!(self.kind, PixitType::Integer((min, max)) if min <= least && greatest <= max);
        assert!(fits && least <= greatest, "`range` needs an integer type that holds it, and the least value first");
        Self { kind: PixitType::Integer((least, greatest)), ..self }
    }

    pub const fn default(self, value: T::Literal) -> Self {
        Self { default: Some(value), ..self }
    }

    /// Has the answer masked in every output.
    pub const fn secret(self) -> Self {
        Self { secret: true, ..self }
    }

    /// The lab's answer, or the default.
    #[track_caller]
    pub fn get(&self) -> T {
        answer(self.name)
    }
}

#[doc(hidden)]
pub trait Question {
    fn describe(&self) -> PixitItem;
}

impl<T: Answer> Question for Pixit<T> {
    fn describe(&self) -> PixitItem {
        PixitItem {
            name: self.name.into(),
            description: doc_text(self.description),
            type_: self.kind,
            default: self.default.map(|value| value.to_string()),
            secret: self.secret,
        }
    }
}

/// The type of a PIXIT item: `String`, `bool` or an integer.
pub trait Answer: FromStr {
    /// How its default is written.
    type Literal: Copy + Display;
    #[doc(hidden)]
    const KIND: PixitType;
}

impl Answer for String {
    type Literal = &'static str;
    const KIND: PixitType = PixitType::Text;
}

impl Answer for bool {
    type Literal = Self;
    const KIND: PixitType = PixitType::Boolean;
}

macro_rules! integer_answers {
    ($($integer:ty)*) => {$(
        impl Answer for $integer {
            type Literal = Self;
            const KIND: PixitType = integers(Self::MIN as i64, Self::MAX as u64);
        }
    )*};
}

integer_answers!(u8 u16 u32 u64 usize i8 i16 i32 i64);

const fn integers(least: i64, greatest: u64) -> PixitType {
    PixitType::Integer((least, if greatest > i64::MAX as u64 { i64::MAX } else { greatest as i64 }))
}

#[track_caller]
fn answer<T: FromStr>(name: &str) -> T {
    match crate::property(name).and_then(|text| text.parse().ok()) {
        Some(answer) => answer,
        None => step::abort(format!("the item `{name}` has no usable answer; does #[case] name its proformas?")),
    }
}

/// A point of control and observation: one place where the suite talks to the implementation.
#[derive(Clone, Debug)]
pub struct Pco {
    name: String,
}

impl Pco {
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into() }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Logs a PDU that the suite sent, with its decoded fields.
    pub fn sent(&self, pdu: &str, fields: &[(&str, String)], bytes: &[u8]) {
        self.log(Direction::Sent, pdu, fields, bytes);
    }

    /// Logs a PDU that the suite received, with its decoded fields.
    pub fn received(&self, pdu: &str, fields: &[(&str, String)], bytes: &[u8]) {
        self.log(Direction::Received, pdu, fields, bytes);
    }

    fn log(&self, direction: Direction, pdu: &str, fields: &[(&str, String)], bytes: &[u8]) {
        let fields = fields.iter().map(|(name, value)| (name.to_string(), value.clone())).collect();
        recorder::log_pdu(&Pdu { pco: self.name.clone(), direction, name: pdu.into(), fields, bytes: bytes.into() });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proformas! {
        title: "Echo",
        pics {
            /// Answers broadcasts.
            BROADCAST = "broadcast", conditional("udp");
        }
        pixit {
            PORT: u16 = "port", range(1, 65535), default(7);
            WAIT: u64 = "wait";
            PASSWORD: String = "password", secret, default("none");
        }
    }

    #[test]
    fn the_macro_fills_in_the_forms() {
        let forms = PROFORMAS.describe();
        let status = PicsStatus::Conditional("udp".into());
        assert_eq!(
            forms.pics,
            [PicsItem { name: "broadcast".into(), description: "Answers broadcasts.".into(), status }]
        );
        let pixit: Vec<_> = forms.pixit.iter().map(|item| (item.type_, item.default.as_deref(), item.secret)).collect();
        let expected = [
            (PixitType::Integer((1, 65535)), Some("7"), false),
            (PixitType::Integer((0, i64::MAX)), None, false),
            (PixitType::Text, Some("none"), true),
        ];
        assert_eq!(pixit, expected);
    }
}
