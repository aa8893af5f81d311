//! Shapes of records, as tables, and the one checker that reads them.

use crate::bail;
use crate::digest::{Digest, is_hex};
use crate::error::Result;
use crate::json::Value;

/// The greatest integer that a JavaScript number holds exactly.
pub const SAFE_INTEGER_MAX: f64 = 9_007_199_254_740_991.0;

#[derive(Clone, Copy)]
pub enum Rule {
    Any,
    Absent,
    Str,
    NonEmpty,
    NonBlank,
    /// A finite number.
    Num,
    Bool,
    True,
    Equals(f64),
    /// An integer within these bounds, both included.
    Int(f64, f64),
    OneOf(&'static [&'static str]),
    /// A prefix and that many lower-case hex digits.
    Hex(&'static str, usize),
    ListOf(&'static Rule),
    /// An object with these fields and any others.
    Open(&'static [Field]),
    /// An object with these fields and no others.
    Closed(&'static [Field]),
    /// An object whose rule depends on the string under a key.
    Tagged(&'static str, &'static [(&'static str, Rule)]),
    All(&'static [Rule]),
    /// What a table cannot say, and how to finish "must be …".
    Test(fn(Value<'_>) -> bool, &'static str),
}

pub struct Field {
    key: &'static str,
    rule: Rule,
    required: bool,
}

pub const fn required(key: &'static str, rule: Rule) -> Field {
    Field { key, rule, required: true }
}

/// A field that may be missing or `undefined`, but not `null`.
pub const fn optional(key: &'static str, rule: Rule) -> Field {
    Field { key, rule, required: false }
}

impl Rule {
    pub const DIGEST: Self = Self::Hex(Digest::PREFIX, 64);
    pub const RECORD: Self = Self::Open(&[]);

    pub fn fits(&self, value: Value<'_>) -> bool {
        self.mismatch(value).is_none()
    }

    /// A `TypeError` that names the field of `name` which does not fit.
    pub fn check(&self, value: Value<'_>, name: &str) -> Result<()> {
        match self.mismatch(value) {
            Some(mismatch) => bail!(Type, "{name}{mismatch}"),
            None => Ok(()),
        }
    }

    /// The path to the first part that does not fit, and what is wrong with it.
    fn mismatch(&self, value: Value<'_>) -> Option<String> {
        let fits = match *self {
            Self::Any => true,
            Self::Absent => value.is_undefined(),
            Self::Str => value.as_text().is_some(),
            Self::NonEmpty => value.as_non_empty_text().is_some(),
            Self::NonBlank => value.as_text().is_some_and(|text| !text.is_blank()),
            Self::Num => value.as_finite().is_some(),
            Self::Bool => matches!(value, Value::Bool(_)),
            Self::True => value.is_true(),
            Self::Equals(number) => value.as_finite() == Some(number),
            Self::Int(min, max) => value.as_finite().is_some_and(|n| n.fract() == 0.0 && (min..=max).contains(&n)),
            Self::OneOf(choices) => value.as_str().is_some_and(|text| choices.contains(&text)),
            Self::Hex(prefix, digits) => {
                value.as_str().and_then(|text| text.strip_prefix(prefix)).is_some_and(|hex| is_hex(hex, digits))
            }
            Self::Test(test, _) => test(value),
            Self::All(rules) => return rules.iter().find_map(|rule| rule.mismatch(value)),
            Self::ListOf(rule) if value.as_array().is_some() => {
                let mut items = value.items().iter().enumerate();
                return items.find_map(|(index, item)| Some(format!("[{index}]{}", rule.mismatch(*item)?)));
            }
            _ if value.as_object().is_none() => false,
            Self::ListOf(_) => false,
            Self::Open(fields) => return field_mismatch(fields, value),
            Self::Closed(fields) => return field_mismatch(fields, value).or_else(|| unknown_key(fields, value)),
            Self::Tagged(key, cases) => {
                let tag = value.get(key);
                return match cases.iter().find(|(case, _)| tag.is(case)) {
                    Some((_, rule)) => rule.mismatch(value),
                    None => Some(format!(".{key} must be {}", one_of(cases.iter().map(|(case, _)| *case)))),
                };
            }
        };
        (!fits).then(|| format!(" must be {}", self.describe()))
    }

    fn describe(&self) -> String {
        match *self {
            Self::Any | Self::All(_) => "valid".into(),
            Self::Absent => "absent".into(),
            Self::Str => "a string".into(),
            Self::NonEmpty => "a non-empty string".into(),
            Self::NonBlank => "a string that is not blank".into(),
            Self::Num => "a finite number".into(),
            Self::Bool => "a boolean".into(),
            Self::True => "true".into(),
            Self::Equals(number) => number.to_string(),
            Self::Int(min, max) if max >= SAFE_INTEGER_MAX => format!("an integer of at least {min}"),
            Self::Int(min, max) => format!("an integer from {min} to {max}"),
            Self::OneOf(choices) => one_of(choices.iter().copied()),
            Self::Hex("", digits) => format!("{digits} lower-case hex digits"),
            Self::Hex(prefix, digits) => format!("\"{prefix}\" and {digits} lower-case hex digits"),
            Self::ListOf(_) => "an array".into(),
            Self::Open(_) | Self::Closed(_) | Self::Tagged(..) => "an object".into(),
            Self::Test(_, description) => description.into(),
        }
    }
}

fn one_of<'c>(choices: impl Iterator<Item = &'c str>) -> String {
    choices.map(|choice| format!("\"{choice}\"")).collect::<Vec<_>>().join(" or ")
}

fn field_mismatch(fields: &[Field], object: Value<'_>) -> Option<String> {
    fields.iter().find_map(|Field { key, rule, required }| match object.get(key) {
        Value::Undefined if !required => None,
        Value::Undefined if !object.has(key) => Some(format!(".{key} is missing")),
        member => Some(format!(".{key}{}", rule.mismatch(member)?)),
    })
}

fn unknown_key(fields: &[Field], object: Value<'_>) -> Option<String> {
    let keys = object.as_object()?.shape.keys;
    let unknown = keys.iter().find(|key| !fields.iter().any(|field| **key == field.key))?;
    Some(format!(" has the unknown key \"{unknown}\""))
}
