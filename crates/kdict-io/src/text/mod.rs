//! Text files: delimited tables, LIBSVM, and lists of labels.

mod bare;
mod cells;
mod header;
mod libsvm;
mod lines;
mod table;

use crate::columns::{LABEL_NAMES, folded};
use crate::error::{Result, bail};
use crate::input::Stream;
use crate::labels::{Labels, LabelsBuilder};
use crate::limits::Budget;
use crate::options::ReadOptions;
use crate::source::Opened;
use cells::Separator;
use lines::Lines;

pub(crate) fn open(stream: Stream, options: &ReadOptions) -> Result<Opened> {
    let mut lines = Lines::new(stream);
    let opening = lines.opening()?;
    if opening.iter().all(lines::Line::is_comment) {
        bail!(Malformed, "there are no samples; the file is empty");
    }
    if libsvm::recognises(&opening, options) {
        libsvm::open(lines, options)
    } else {
        table::open(lines, options)
    }
}

/// Reads a label from each line or, under a header such as `id,label`, from the label column.
pub(crate) fn read_labels(stream: Stream, budget: Budget) -> Result<Labels> {
    let mut lines = Lines::new(stream);
    let opening = lines.opening()?;
    let header = opening
        .first()
        .filter(|first| !header::is_among(first.text, opening[1..].iter().map(|line| line.text)));
    let column = header.and_then(|header| {
        Separator::DELIMITERS.into_iter().find_map(|separator| {
            let mut names = separator.split(header.text);
            Some((separator, names.position(|name| LABEL_NAMES.contains(&&*folded(&name)))?))
        })
    });
    if let (Some(header), Some(_)) = (header.map(|header| header.number), column) {
        lines.skip_to(header + 1);
    }
    let (separator, column) = column.unwrap_or((Separator::NONE, 0));
    let (mut labels, mut count, mut bytes) = (LabelsBuilder::default(), 0, 0);
    let mut take = |block: lines::Rows| {
        for line in block.iter() {
            let label = separator.split(line.text).nth(column).unwrap_or_default();
            labels.push(&label).map_err(|error| error.at_line(line.number))?;
            bytes += line.text.len();
        }
        count += block.len();
        budget.check(count, 1)?;
        budget.check_text(bytes)?;
        Ok(block.len())
    };
    while lines.with_rows(usize::MAX, &mut take)? > 0 {}
    Ok(labels.finish())
}
