//! The kinds of part, each in its own file, and the one list that registers them.
//!
//! Generic code reaches a kind's type through [`with_part_type`] and [`with_part`]. A layer that needs behaviour for
//! each kind defines a trait, so the compiler reports every layer that a newly registered kind still lacks.

pub mod link;
pub mod listed;
pub mod magnet;
pub mod tap;
pub mod wall;
pub mod zone;

pub use link::{LinkEnd, LinkKind, ListedLink, ResolvedLink};
pub use listed::ListedBall;
pub use magnet::{ForceLaw, Magnet};
pub use tap::Tap;
pub use wall::Wall;
pub use zone::Zone;

use crate::model::part::{Part, PartList};

/// Connects a part's type to its [`PartKind`], its [`AnyPart`] variant and its field of [`PartLists`].
pub trait RegisteredPart: Part + Into<AnyPart> {
    const KIND: PartKind;

    /// Returns `None` if `part` is of another kind.
    fn from_any(part: &AnyPart) -> Option<&Self>;

    fn select_list(lists: &PartLists) -> Option<&PartList<Self>>;

    fn select_list_mut(lists: &mut PartLists) -> &mut Option<PartList<Self>>;
}

/// `$d` must be a dollar sign, which the nested macros need for their own parameters.
macro_rules! register_kinds {
    ($d:tt $($list:ident: $kind:ident($type:ident),)+) => {
        /// The kinds of part. Later versions may add more.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum PartKind {
            $($kind,)+
        }

        impl PartKind {
            /// Every kind.
            pub const ALL: &'static [Self] = &[$(Self::$kind,)+];
        }

        /// A part of any kind. In this form a part refers to balls by handle.
        #[derive(Clone, Debug, PartialEq)]
        pub enum AnyPart {
            $($kind($type),)+
        }

        /// A document's list of each kind of part. A list that the document does not specify is `None`.
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct PartLists {
            $(pub $list: Option<PartList<$type>>,)+
        }

        $(
            impl From<$type> for AnyPart {
                fn from(part: $type) -> Self {
                    Self::$kind(part)
                }
            }

            impl RegisteredPart for $type {
                const KIND: PartKind = PartKind::$kind;

                fn from_any(part: &AnyPart) -> Option<&Self> {
                    if let AnyPart::$kind(part) = part { Some(part) } else { None }
                }

                fn select_list(lists: &PartLists) -> Option<&PartList<Self>> {
                    lists.$list.as_ref()
                }

                fn select_list_mut(lists: &mut PartLists) -> &mut Option<PartList<Self>> {
                    &mut lists.$list
                }
            }
        )+

        /// `with_part_type!(kind, P => body)` evaluates `body` with `P` naming the type of the [`PartKind`] `kind`.
        macro_rules! with_part_type {
            ($d value:expr, $d alias:ident => $d body:expr) => {
                match $d value {
                    $($crate::model::PartKind::$kind => {
                        type $d alias = $crate::model::$type;
                        $d body
                    })+
                }
            };
        }

        /// `with_part!(any, part => body)` evaluates `body` with `part` bound to the contents of the [`AnyPart`] `any`.
        macro_rules! with_part {
            ($d value:expr, $d part:ident => $d body:expr) => {
                match $d value {
                    $($crate::model::AnyPart::$kind($d part) => $d body,)+
                }
            };
        }

        pub(crate) use {with_part, with_part_type};
    };
}

// Add new kinds at the end: saved fingerprints and `origins` depend on this order.
register_kinds! {$
    balls: Ball(ListedBall),
    walls: Wall(Wall),
    links: Link(ListedLink),
    magnets: Magnet(Magnet),
    taps: Tap(Tap),
    zones: Zone(Zone),
}
