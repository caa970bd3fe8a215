//! A dictionary of cosines, which needs no training.

use std::f64::consts::PI;

use kernel_core::preprocess::to_unit_length;
use kernel_core::{ColumnsMut, DEFAULT_MEMORY, DMatrix, Error, Remedy, Result, check};

/// `count` unit atoms for signals of this `shape`, whose last axis runs fastest: `[8, 8]` for grey
/// patches, `[8, 8, 3]` for colour, `[100]` for a series. Each is a product of one cosine an axis,
/// and the lowest frequencies come first. The first atom is flat, and the others sum to zero.
///
/// With as many atoms as values it is the discrete cosine transform (DCT). With more, the
/// frequencies lie closer together.
///
/// ```
/// let atoms = kdict::overcomplete_dct(&[8, 8], 256)?;
/// assert_eq!(atoms.shape(), (64, 256));
/// # Ok::<(), kdict::Error>(())
/// ```
///
/// # Errors
/// [`Error::Setting`] for no atoms or under two values, and [`Error::Memory`] past 4 GiB.
pub fn overcomplete_dct(shape: &[usize], count: usize) -> Result<DMatrix<f64>> {
    check::at_least_one("the number of atoms", count)?;
    let values = shape.iter().fold(1_usize, |product, &side| product.saturating_mul(side));
    if values < 2 {
        return Err(Error::setting("the shape", format!("{shape:?}"), "of two values or more"));
    }
    let needed = (values as u64).saturating_mul(count as u64).saturating_mul(8);
    check::memory(format!("a DCT of {count} atoms"), needed, DEFAULT_MEMORY, Remedy::FewerAtoms)?;

    // The number of frequencies along each axis grows in step with the others.
    let mut sizes = shape.to_vec();
    while sizes.iter().product::<usize>() < count {
        let density = |&axis: &usize| (sizes[axis] + 1) as f64 / shape[axis] as f64;
        let long = (0..shape.len()).filter(|&axis| shape[axis] > 1);
        let axis = long.min_by(|a, b| density(a).total_cmp(&density(b))).unwrap_or(0);
        sizes[axis] += 1;
    }
    let frequencies = |atom: usize| {
        digits(atom, &sizes).zip(sizes.iter().rev()).map(|(step, &size)| step as f64 / size as f64)
    };
    let pitch = |&atom: &usize| frequencies(atom).map(|it| it * it).sum::<f64>();
    let mut order: Vec<usize> = (0..sizes.iter().product()).collect();
    order.sort_by(|a, b| pitch(a).total_cmp(&pitch(b)));

    let mut atoms = DMatrix::zeros(values, count);
    for (place, &atom) in order[..count].iter().enumerate() {
        let waves: Vec<_> = frequencies(atom).zip(shape.iter().rev()).map(wave).collect();
        for (index, value) in atoms.col_mut(place).iter_mut().enumerate() {
            *value = digits(index, shape).zip(&waves).map(|(at, wave)| wave[at]).product();
        }
        to_unit_length(atoms.col_mut(place));
    }
    Ok(atoms)
}

/// The position of a flat `index` along each axis, from the last axis to the first.
fn digits(mut index: usize, sizes: &[usize]) -> impl Iterator<Item = usize> {
    sizes.iter().rev().map(move |&size| {
        let digit = index % size;
        index /= size;
        digit
    })
}

/// A cosine of so many half turns a step, less its mean unless it is flat.
fn wave((frequency, &length): (f64, &usize)) -> Vec<f64> {
    let values = (0..length).map(|at| (PI * frequency * (at as f64 + 0.5)).cos());
    let mean = if frequency > 0.0 { values.clone().sum::<f64>() / length as f64 } else { 0.0 };
    values.map(|value| value - mean).collect()
}
