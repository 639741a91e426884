//! Enums that users select by name.

/// Declares an enum with a user-facing name for each variant, the lists `ALL` and `NAMES`, and a `FromStr`
/// implementation.
#[macro_export]
macro_rules! choices {
    ($(#[$meta:meta])* pub enum $enum:ident { $($(#[$own:meta])* $variant:ident = $name:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $enum { $($(#[$own])* $variant,)+ }

        impl $enum {
            pub const ALL: &'static [Self] = &[$(Self::$variant,)+];
            pub const NAMES: &'static [&'static str] = &[$($name,)+];

            #[allow(dead_code, reason = "some choices are only read, never written")]
            pub const fn name(self) -> &'static str {
                Self::NAMES[self as usize]
            }
        }

        impl std::str::FromStr for $enum {
            type Err = anyhow::Error;

            fn from_str(name: &str) -> anyhow::Result<Self> {
                let kind = stringify!($enum).to_lowercase();
                Ok(Self::ALL[$crate::choice::find_choice(&kind, name, Self::NAMES.iter().copied())?])
            }
        }
    };
}

/// Returns the index of `name` in `valid`, ignoring case. The error calls it an unknown `kind`, and suggests the most
/// similar valid name.
pub fn find_choice<'a>(kind: &str, name: &str, valid: impl Iterator<Item = &'a str> + Clone) -> anyhow::Result<usize> {
    // An exact match comes first, because names that users give to parts may differ only in case.
    let exact = valid.clone().position(|valid| valid == name.trim());
    if let Some(index) = exact.or_else(|| valid.clone().position(|valid| valid.eq_ignore_ascii_case(name.trim()))) {
        return Ok(index);
    }
    let similarity = |valid: &str| strsim::jaro_winkler(valid, &name.to_lowercase());
    let closest = valid.clone().max_by(|a, b| similarity(a).total_cmp(&similarity(b)));
    let hint = match closest.filter(|closest| similarity(closest) > 0.75) {
        Some(closest) => format!("Did you mean `{closest}`? "),
        None => String::new(),
    };
    anyhow::bail!("unknown {kind} `{name}`. {hint}Valid: {}", valid.collect::<Vec<_>>().join(", "))
}
