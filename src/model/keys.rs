//! The keys of a part. Each is declared once, and the reader, writer, fingerprint, CSV output and inspector all use
//! that declaration.

use std::sync::Arc;

use glam::DVec2;

use super::handles::Handle;
use super::params::Param;
use crate::color::Color;
use crate::integrator::Scheme;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ValueType {
    /// A number, flag or choice, encoded in the same way as a parameter's value.
    Number,
    Pair,
    Points,
    Text,
    Color,
    /// A ball's id as a number, a ball's name as text, or a point as a pair.
    End,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Number(f64),
    Pair(DVec2),
    Points(Arc<[DVec2]>),
    Text(Arc<str>),
    Color(Color),
}

/// Encodes a reference to a ball.
impl From<Handle> for Value {
    fn from(Handle(number): Handle) -> Self {
        Self::Number(number.into())
    }
}

impl Value {
    /// Returns the numbers in the value. Text and colours have none.
    #[inline]
    pub fn as_numbers(&self) -> &[f64] {
        match self {
            Self::Number(number) => std::slice::from_ref(number),
            Self::Pair(pair) => AsRef::<[f64; 2]>::as_ref(pair),
            Self::Points(points) => bytemuck::cast_slice(points),
            Self::Text(_) | Self::Color(_) => &[],
        }
    }

    /// Returns the ball that a value of type [`ValueType::End`] refers to by number.
    pub fn as_ball(&self) -> Option<Handle> {
        if let Self::Number(number) = *self { Some(Handle(number as u32)) } else { None }
    }
}

/// The kind of physics that a scene's balls obey. Some keys apply to only one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mechanics {
    /// Each ball flies independently, with its own gravity, drag and integrator.
    Flight,
    /// Balls collide with each other and with walls, and can spin.
    Contact,
}

#[derive(Debug)]
pub struct PartKey<Part> {
    /// The key's name, help, unit and limits. A cosmetic key does not affect the physics.
    pub param: Param,
    pub value_type: ValueType,
    /// Whether a file must specify the key.
    pub required: bool,
    /// Whether the key overrides the scene's parameter of the same name for this part.
    pub overrides: bool,
    /// The mechanics that the key applies to, or `None` if it applies to all.
    pub mechanics: Option<Mechanics>,
    /// The key's columns in `--state`.
    pub columns: &'static [&'static str],
    /// Returns the largest value that fits in a box of the given size.
    pub get_max_value: fn(DVec2) -> DVec2,
    /// Returns `None` if the part omits the key.
    pub get: fn(&Part) -> Option<Value>,
    pub set: fn(&mut Part, Option<Value>),
}

/// The fields of a [`PartKey`] that do not depend on the type of part.
#[derive(Clone, Copy, Debug)]
pub struct KeyDeclaration {
    pub param: &'static Param,
    pub value_type: ValueType,
    pub overrides: bool,
    pub mechanics: Option<Mechanics>,
    pub get_max_value: fn(DVec2) -> DVec2,
}

impl<Part> PartKey<Part> {
    pub fn get_declaration(&'static self) -> KeyDeclaration {
        let &Self { ref param, value_type, overrides, mechanics, get_max_value, .. } = self;
        KeyDeclaration { param, value_type, overrides, mechanics, get_max_value }
    }

    pub fn applies_to(&self, mechanics: Mechanics) -> bool {
        self.mechanics.is_none_or(|required| required == mechanics)
    }
}

impl<Part> PartialEq for PartKey<Part> {
    fn eq(&self, other: &Self) -> bool {
        self.param.name == other.param.name
    }
}

/// Declares a key that reads and writes one field of its part.
macro_rules! key {
    ($param:expr, $value_type:ident, $($field:ident).+) => {
        $crate::model::keys::PartKey {
            param: $param,
            value_type: $crate::model::keys::ValueType::$value_type,
            required: false,
            overrides: false,
            mechanics: None,
            columns: &[],
            get_max_value: |_| glam::DVec2::INFINITY,
            get: |part| $crate::model::keys::KeyField::get(&part.$($field).+),
            set: |part, value| $crate::model::keys::KeyField::set(&mut part.$($field).+, value),
        }
    };
}
pub(super) use key;

/// A type of field that can store a key's value.
pub trait KeyField {
    fn get(&self) -> Option<Value>;
    fn set(&mut self, value: Option<Value>);
}

macro_rules! fields {
    ($($type:ty: $value_type:ident),+) => {$(
        impl KeyField for $type {
            fn get(&self) -> Option<Value> {
                Some(Value::$value_type(self.clone()))
            }

            fn set(&mut self, value: Option<Value>) {
                if let Some(Value::$value_type(value)) = value {
                    *self = value;
                }
            }
        }

        impl KeyField for Option<$type> {
            fn get(&self) -> Option<Value> {
                self.clone().map(Value::$value_type)
            }

            fn set(&mut self, value: Option<Value>) {
                *self = if let Some(Value::$value_type(value)) = value { Some(value) } else { None };
            }
        }
    )+};
}
fields!(f64: Number, DVec2: Pair, Arc<[DVec2]>: Points, Arc<str>: Text, Color: Color);

/// `false` is represented by omitting the key.
impl KeyField for bool {
    fn get(&self) -> Option<Value> {
        self.then_some(Value::Number(1.0))
    }

    fn set(&mut self, value: Option<Value>) {
        *self = value.is_some_and(|value| value != Value::Number(0.0));
    }
}

/// Implements [`KeyField`] for an enum declared with [`choices`](crate::choices).
macro_rules! choice_field {
    ($choice:ty) => {
        impl $crate::model::keys::KeyField for $choice {
            fn get(&self) -> Option<$crate::model::keys::Value> {
                Some($crate::model::keys::Value::Number(f64::from(*self as u8)))
            }

            fn set(&mut self, value: Option<$crate::model::keys::Value>) {
                if let Some($crate::model::keys::Value::Number(index)) = value {
                    *self = Self::ALL[index as usize];
                }
            }
        }
    };
}
pub(super) use choice_field;

impl KeyField for Option<Scheme> {
    fn get(&self) -> Option<Value> {
        self.map(|scheme| Value::Number(f64::from(scheme as u8)))
    }

    fn set(&mut self, value: Option<Value>) {
        *self = if let Some(Value::Number(index)) = value { Some(Scheme::ALL[index as usize]) } else { None };
    }
}
