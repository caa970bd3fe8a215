#![doc = include_str!("../README.md")]

mod atomic;
mod categories;
mod cell;
mod census;
mod date;
mod fault;
mod judge;
mod number;
mod schema;
mod shape;
mod useless;

pub use atomic::{AtomicFile, folder_of};
pub use categories::{Categories, CategoriesError, UNSEEN};
pub use cell::{is_digits, is_missing, is_no_quantity, na_is_a_code, without_zero_fraction};
pub use fault::{CellError, Fault};
pub use judge::{Declared, Look, Verdict, judge_texts};
pub use number::{DecimalMark, any_number, may_be_thousands};
pub use schema::{ColumnKind, Schema, Spelling};
pub use shape::{ImageShape, NotAShape, PixelOrder};
pub use useless::{LeftOut, judge_numbers, last_features};
