//! Turns an array of any rank and order into samples.

use super::choose::Chosen;
use super::element::Element;
use super::value::{Data, expect_end};
use crate::batch::{Batch, LABELS};
use crate::columns::Columns;
use crate::error::{Error, Result, bail, error};
use crate::limits::{check_width, product, shape_text};
use crate::memory::{grow, read_bytes};
use crate::options::{LabelUse, ReadOptions};
use crate::plan::Plan;
use crate::report::{COLOUR_DROPPED, Column, Report, Usage};
use crate::source::{Opened, Source};
use crate::texts::Texts;
use kdict_data::{ImageShape, PixelOrder};

/// The shares of red, green and blue in grey, from ITU-R BT.709.
const LUMA: [f64; 3] = [0.2126, 0.7152, 0.0722];

pub(super) fn open(
    chosen: Chosen,
    matlab: bool,
    options: &ReadOptions,
    label_count: Option<usize>,
) -> Result<Opened> {
    let Chosen { samples: array, labels } = chosen;
    let label_count = labels.as_ref().map(|(_, labels)| labels.len()).or(label_count);
    let last = samples_are_last(&array.shape, matlab, label_count, options);
    let (count, mut sides) = match (&array.shape[..], last) {
        ([sides @ .., count], true) | ([count, sides @ ..], false) => (*count, sides.to_vec()),
        _ => bail!(Malformed, "this is one number, not an array of samples"),
    };
    let width = product(&sides);
    if count == 0 || width == 0 {
        bail!(Malformed, "there are no samples: the array is {}", shape_text(&array.shape));
    }
    check_width(width)?;
    if let Some(labels) = label_count.filter(|&labels| labels != count) {
        bail!(
            Mismatch,
            "there are {labels} labels, but the array of samples is {}",
            shape_text(&array.shape)
        );
    }

    sides.retain(|&side| side != 1);
    let stack = match sides[..] {
        [height, width] => Some(ImageShape::new(height, width)),
        [height, width, 3] => Some(ImageShape::new(height, width).colour()),
        _ => None,
    };
    if options.grey && stack.is_none() {
        return Err(Error::no_effect("--grey", "an array that is not a stack of images"));
    }
    let known = options.layout.as_ref().and_then(|layout| layout.image);
    let greyed =
        stack.filter(|stack| stack.channels == 3 && (options.grey || known == Some(stack.grey())));
    let (stack, columns) =
        greyed.map_or((stack, width), |stack| (Some(stack.grey()), stack.pixels()));

    let mut plan = assign(columns, labels.is_some(), options)?;
    if greyed.is_some() && plan.sides.iter().any(Option::is_some) {
        bail!(
            Options,
            "a pixel of a colour image that is read in grey cannot be named as a column"
        );
    }
    let layout = &mut plan.layout;
    if let Some(image) = stack.filter(|_| layout.features == columns)
        && let Some(known) = layout.image.replace(image).filter(|known| *known != image)
    {
        bail!(Mismatch, "the images are {image}, but the model's are {known}");
    }
    // A row of a MAT matrix is an image column by column and, in colour, channel by channel.
    let is_matlab_row = matlab && sides.len() < 2;
    let image = options.image.or(known).and_then(|image| image.holding(layout.features));
    let planar = image.filter(|image| is_matlab_row && image.channels == 3);
    if options.layout.is_none() {
        layout.samples_last = last;
        layout.label_variable = labels.as_ref().map(|(name, _)| name.clone());
        if is_matlab_row && planar.is_none() {
            layout.order = PixelOrder::ColumnMajor;
        }
    }
    let (features, wants_fortran) = (layout.features, layout.order == PixelOrder::ColumnMajor);
    if greyed.is_some() {
        plan.report.remark(COLOUR_DROPPED.to_owned());
    } else if stack.is_none() && sides.len() > 2 {
        plan.report.remark(format!(
            "each sample of the {} array is flattened; colour images are read as such if their three channels come after the height and width",
            shape_text(&array.shape)
        ));
    }

    let mut slots = slots(&plan, planar);
    if let Some(stack) = greyed {
        let pixel =
            |at| slots[stack.grey().index(plan.layout.order, at / stack.width, at % stack.width)];
        slots = (0..columns).flat_map(|at| LUMA.map(|share| Slot { share, ..pixel(at) })).collect();
    }
    if sides.len() > 1 && array.fortran != (wants_fortran && greyed.is_none()) {
        if !array.fortran {
            sides.reverse();
        }
        slots = (0..width).map(|stored| slots[transposed(stored, &sides)]).collect();
    }

    let (element, contiguous) = (array.element, array.fortran == last || width == 1);
    let data =
        if contiguous { array.data } else { Data::Loaded(array.into_bytes(options.budget())?) };
    let source = Samples {
        in_order: slots
            .iter()
            .zip(0..)
            .all(|(slot, i)| slot.usage == Usage::Feature(i) && slot.side.is_none()),
        labels: labels.map(|(_, labels)| labels).filter(|_| options.wants_own_labels()),
        features,
        next: 0,
        data,
        element,
        contiguous,
        count,
        slots,
    };
    Ok((Box::new(source), plan))
}

fn slots(plan: &Plan, planar: Option<ImageShape>) -> Vec<Slot> {
    let slot = |(column, &side): (&Column, _)| {
        let usage = match (column.usage, planar) {
            (Usage::Feature(at), Some(image)) => {
                Usage::Feature(transposed(at, &[image.height, image.width, 3]))
            }
            (usage, _) => usage,
        };
        Slot { column: column.number - 1, usage, side, share: 1.0 }
    };
    plan.report.columns.iter().zip(&plan.sides).map(slot).collect()
}

/// Samples are rows, or the last axis of a MATLAB stack of images, unless only the other end
/// agrees with the labels or, in MATLAB, with the model or the image size.
fn samples_are_last(
    shape: &[usize],
    matlab: bool,
    label_count: Option<usize>,
    options: &ReadOptions,
) -> bool {
    let [first, .., last] = *shape else { return false };
    if !matlab {
        return false;
    }
    let suits = |sides: &[usize]| match (&options.layout, options.image) {
        (Some(layout), _) => product(sides) == layout.features,
        (None, image) => image.is_some_and(|image| image.holding(product(sides)).is_some()),
    };
    let by_labels = label_count.map(|count| (first == count, last == count));
    let by_width = Some((suits(&shape[1..]), suits(&shape[..shape.len() - 1])));
    let decisive = [by_labels, by_width].into_iter().flatten().find(|(first, last)| first != last);
    let as_before = options.layout.as_ref().is_some_and(|layout| layout.samples_last);
    decisive.map_or(shape.len() > 2 || as_before, |(_, last)| last)
}

fn assign(width: usize, has_labels: bool, options: &ReadOptions) -> Result<Plan> {
    let columns = Columns { count: width, ..Columns::default() };
    if has_labels {
        columns.plan(&ReadOptions { label: None, labels: LabelUse::Unused, ..options.clone() })
    } else {
        columns.plan(options)
    }
}

/// The position, with the last axis running fastest, of an element that is stored at `index` with
/// the first axis running fastest.
fn transposed(mut index: usize, sides: &[usize]) -> usize {
    sides.iter().fold(0, |position, &side| {
        let coordinate = index % side;
        index /= side;
        position * side + coordinate
    })
}

#[derive(Clone, Copy)]
struct Slot {
    column: usize,
    usage: Usage,
    side: Option<usize>,
    /// How much of the feature this value is.
    share: f64,
}

struct Samples {
    data: Data,
    element: Element,
    /// Whether each sample's values are together; otherwise each feature's are.
    contiguous: bool,
    count: usize,
    next: usize,
    /// Where each stored value of a sample goes.
    slots: Vec<Slot>,
    in_order: bool,
    features: usize,
    labels: Option<Texts>,
}

impl Samples {
    /// The stored bytes of the next `count` samples, one sample after another.
    fn gather(&mut self, count: usize) -> Result<Vec<u8>> {
        let size = self.element.size;
        let stride = self.slots.len() * size;
        Ok(match &mut self.data {
            Data::Unread(stream) => {
                let bytes = read_bytes(stream, count * stride)?;
                if self.next + count == self.count {
                    expect_end(stream)?;
                }
                bytes
            }
            Data::Loaded(all) if self.contiguous => {
                all[self.next * stride..][..count * stride].to_vec()
            }
            Data::Loaded(all) => {
                let mut bytes = vec![0; count * stride];
                for (column, stored) in all.chunks_exact(self.count * size).enumerate() {
                    let values = stored[self.next * size..].chunks_exact(size);
                    for (sample, value) in bytes.chunks_exact_mut(stride).zip(values) {
                        sample[column * size..][..size].copy_from_slice(value);
                    }
                }
                bytes
            }
        })
    }
}

impl Source for Samples {
    fn append(&mut self, count: usize, batch: &mut Batch, _: &mut Report) -> Result<usize> {
        let count = count.min(self.count - self.next);
        let (bytes, size) = (self.gather(count)?, self.element.size);
        let values = grow(&mut batch.values, count * self.features)?;
        if self.in_order {
            self.element.decode(&bytes, values);
        } else {
            let samples = values.chunks_exact_mut(self.features);
            for (sample, stored) in samples.zip(bytes.chunks_exact(self.slots.len() * size)) {
                for (slot, value) in self.slots.iter().zip(stored.chunks_exact(size)) {
                    if let Usage::Feature(feature) = slot.usage {
                        sample[feature] += slot.share * self.element.value(value);
                    }
                    if let Some(side) = slot.side {
                        batch.sides.at(side).push(&self.element.cell(value));
                    }
                }
            }
        }
        for (at, value) in values.iter().enumerate().filter(|(_, value)| !value.is_finite()) {
            let feature = at % self.features;
            if value.is_infinite() {
                let slot = self.slots.iter().find(|slot| slot.usage == Usage::Feature(feature));
                let error = error!(Malformed, "{value} is not a finite number");
                let error = error.at_sample(self.next + at / self.features + 1);
                return Err(error.at_column(slot.map_or(feature, |slot| slot.column), None));
            }
            batch.texts.at(feature).push("");
        }
        if let Some(labels) = &self.labels {
            (self.next..self.next + count)
                .for_each(|row| batch.sides.at(LABELS).push(labels.cell(row)));
        }
        self.next += count;
        Ok(count)
    }

    fn remaining(&self) -> Option<usize> {
        Some(self.count - self.next)
    }
}
