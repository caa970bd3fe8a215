//! A table's schema and encoding, to the file's types and back.

use kdict_data::Categories;

use super::parts::each;
use super::{FileError, v2};
use crate::ColumnKind;
use crate::encode::{Coding, Curve};

impl From<&ColumnKind> for v2::ColumnKind {
    fn from(kind: &ColumnKind) -> Self {
        match kind {
            ColumnKind::Number => Self::Number,
            ColumnKind::Date => Self::Date,
            ColumnKind::Category(categories) => Self::Category(categories.names().to_vec()),
        }
    }
}

impl TryFrom<v2::ColumnKind> for ColumnKind {
    type Error = FileError;

    fn try_from(kind: v2::ColumnKind) -> Result<Self, FileError> {
        Ok(match kind {
            v2::ColumnKind::Number => Self::Number,
            v2::ColumnKind::Date => Self::Date,
            v2::ColumnKind::Category(names) => {
                Self::Category(Categories::new(names).map_err(FileError::invalid)?)
            }
        })
    }
}

/// The two spell a coding alike.
macro_rules! coding {
    ($from:ty => $to:ty) => {
        impl From<$from> for $to {
            fn from(coding: $from) -> Self {
                type Source = $from;
                match coding {
                    Source::Number { curves, fill, flag } => {
                        Self::Number { curves: each(curves), fill, flag }
                    }
                    Source::Category { levels, slots, size, neutral, has_gaps, effects } => {
                        Self::Category { levels, slots, size, neutral, has_gaps, effects }
                    }
                }
            }
        }
    };
}

coding!(Coding => v2::Coding);
coding!(v2::Coding => Coding);

impl From<Curve> for v2::Curve {
    fn from(curve: Curve) -> Self {
        match curve {
            Curve::Linear { centre, spread } => Self::Linear(centre, spread),
            Curve::Clipped { centre, spread } => Self::Clipped(centre, spread),
            Curve::Knots { from, to } => Self::Knots(from, to),
        }
    }
}

impl From<v2::Curve> for Curve {
    fn from(curve: v2::Curve) -> Self {
        match curve {
            v2::Curve::Linear(centre, spread) => Self::Linear { centre, spread },
            v2::Curve::Clipped(centre, spread) => Self::Clipped { centre, spread },
            v2::Curve::Knots(from, to) => Self::Knots { from, to },
        }
    }
}
