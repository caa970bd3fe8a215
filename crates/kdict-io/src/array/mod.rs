//! Binary arrays: `.npy`, `.npz`, MAT and IDX.

mod choose;
mod element;
mod idx;
mod mat;
mod npy;
mod npz;
mod samples;
mod value;

use crate::error::Result;
use crate::input::{Content, Format};
use crate::limits::Budget;
use crate::options::{Has, ReadOptions};
use crate::source::Opened;
use crate::texts::Texts;
use value::{Archive, Value};

enum Arrays {
    Single(Value),
    Named(Box<dyn Archive>),
}

fn arrays(content: Content, budget: Budget) -> Result<Arrays> {
    Ok(match content.format {
        Format::Mat => Arrays::Named(Box::new(mat::Mat::open(content.seekable(budget)?)?)),
        Format::Npz => Arrays::Named(Box::new(npz::Npz::open(content.seekable(budget)?)?)),
        Format::Idx => Arrays::Single(Value::Numbers(idx::open(content.stream)?)),
        _ => Arrays::Single(npy::open(content.stream, budget)?),
    })
}

/// `label_count` is the length of a separate file of labels.
pub(crate) fn open(
    content: Content,
    options: &ReadOptions,
    label_count: Option<usize>,
) -> Result<Opened> {
    let matlab = content.format == Format::Mat;
    let chosen = match arrays(content, options.budget())? {
        Arrays::Single(value) => {
            options.allow_only(&[Has::Columns, Has::Colour], "a single array")?;
            choose::Chosen { samples: value.into_samples()?, labels: None }
        }
        Arrays::Named(mut archive) => choose::samples_and_labels(&mut *archive, options)?,
    };
    samples::open(chosen, matlab, options, label_count)
}

pub(crate) fn read_labels(content: Content, budget: Budget) -> Result<Texts> {
    match arrays(content, budget)? {
        Arrays::Single(value) => value.into_labels(budget),
        Arrays::Named(mut archive) => choose::labels_alone(&mut *archive, budget),
    }
}
