//! Atoms as points in the space of the samples.

use kdict::{Classes, Classifier, Head};
use kernel_core::{
    Basis, Columns, DMatrix, Expansion, Kernel, Real, Result, View, check, preimages,
};

use super::{Model, Pipeline};
use crate::{AnyKernel, Chain};

/// A model on image features keeps about this many training images, to show its atoms.
const KEPT_IMAGES: usize = 200;
/// They are looked for among at most about this many.
const SEARCHED_IMAGES: usize = 4096;

/// Atoms as points in the space of the samples.
///
/// Image features have no way back. A model on them keeps about 200 training images instead, the
/// nearest to each of its first atoms.
#[derive(Clone, Debug, PartialEq)]
pub struct Atoms<T: Real> {
    /// A column for each atom, class by class.
    pub points: DMatrix<T>,
    /// How many of them each class has. A dictionary without labels counts as one class.
    pub counts: Vec<usize>,
}

pub(super) fn atoms<T: Real>(pipeline: &Pipeline<T>, limit: usize) -> Result<Atoms<T>> {
    check::at_least_one("the number of atoms", limit)?;
    let Pipeline { chain, model, pictures, .. } = pipeline;
    if let Some(Atoms { points, counts }) = pictures {
        let (chosen, counts) = leading(counts, limit);
        return Ok(Atoms { points: points.gather(&chosen), counts });
    }
    let dictionary = model.dictionary().ok_or_else(|| model.kind().lacks("atoms"))?;
    let (chosen, counts) = leading_atoms(model, limit);
    let mut values = Vec::new();
    for block in select(dictionary.blocks(), &chosen)? {
        values.extend_from_slice(preimages(&block)?.as_slice());
    }
    let points = DMatrix::from_vec(dictionary.features(), chosen.len(), values);
    let directions = Kernel::<T>::is_linear(dictionary.kernel());
    Ok(Atoms { points: chain.invert(points, directions)?, counts })
}

/// For the first atoms of each class, the image of that class whose features make the least angle
/// with them. `labels` is empty for a model without classes.
pub(super) fn nearest_images<T: Real>(
    chain: &Chain<T>,
    model: &Model<T>,
    images: View<T>,
    labels: &[usize],
) -> Result<Option<Atoms<T>>> {
    let Some(dictionary) = model.dictionary() else { return Ok(None) };
    let classes = match labels {
        [] => vec![(0..images.ncols()).collect()],
        _ => Classes::new(labels, images.ncols())?.members,
    };
    let (chosen, counts) = leading_atoms(model, KEPT_IMAGES.div_ceil(classes.len()));
    let (mut chosen, mut nearest) = (chosen.into_iter(), Vec::new());
    for (members, &count) in classes.iter().zip(&counts) {
        let step = members.len().div_ceil(SEARCHED_IMAGES.div_ceil(classes.len()));
        let candidates: Vec<usize> = members.iter().copied().step_by(step).collect();
        let own = images.gather(&candidates);
        let features = chain.apply(own.whole(), true)?;
        for block in select(dictionary.blocks(), &chosen.by_ref().take(count).collect::<Vec<_>>())?
        {
            let lengths = block.basis().lengths(&features.view());
            for row in block.project(&features.view())?.row_iter() {
                let cosine = |at: usize| (row[at].abs() / lengths[at].max(T::SMALLEST)).wide();
                let best = (0..candidates.len()).max_by(|&a, &b| cosine(a).total_cmp(&cosine(b)));
                nearest.extend(best.map(|at| candidates[at]));
            }
        }
    }
    Ok(Some(Atoms { points: images.gather(&nearest), counts }))
}

/// Up to `limit` atoms of each class, and how many that is. Where atoms belong to no class, a class
/// gets those that weigh most in its favour.
fn leading_atoms<T: Real>(model: &Model<T>, limit: usize) -> (Vec<usize>, Vec<usize>) {
    let scorer = model.classifier().map(Classifier::scorer);
    let weights = match scorer.map(|it| (it.class_atoms(), it.head())) {
        Some((Some(classes), _)) => {
            return leading(&Vec::from_iter(classes.iter().map(|it| it.len())), limit);
        }
        Some((None, Head::Linear { weights, .. })) => weights,
        _ => return leading(&[model.outputs()], limit),
    };
    let mut groups = vec![Vec::new(); weights.ncols()];
    for (atom, row) in weights.row_iter().enumerate() {
        let (class, weight) = row.transpose().argmax();
        groups[class].push((atom, weight.wide()));
    }
    for group in &mut groups {
        group.sort_by(|a, b| b.1.total_cmp(&a.1));
        group.truncate(limit);
    }
    (groups.iter().flatten().map(|it| it.0).collect(), groups.iter().map(Vec::len).collect())
}

/// The first `limit` indices of each of the consecutive groups of these sizes, and their counts.
fn leading(sizes: &[usize], limit: usize) -> (Vec<usize>, Vec<usize>) {
    let (mut chosen, mut start) = (Vec::new(), 0);
    for &size in sizes {
        chosen.extend(start..start + size.min(limit));
        start += size;
    }
    (chosen, sizes.iter().map(|&size| size.min(limit)).collect())
}

/// The `chosen` atoms, whose indices run through all `blocks`.
fn select<T: Real>(
    blocks: &[Expansion<T, AnyKernel>],
    chosen: &[usize],
) -> Result<Vec<Expansion<T, AnyKernel>>> {
    let places =
        blocks.iter().enumerate().flat_map(|(at, it)| (0..it.count()).map(move |i| (at, i)));
    let places: Vec<(usize, usize)> = places.collect();
    let from_one_block = |run: &[usize]| {
        let block = &blocks[places[run[0]].0];
        let (basis, own) = (block.basis(), run.iter().map(|&it| places[it].1).collect::<Vec<_>>());
        match block.coefficients() {
            Some(coefficients) => Expansion::new(basis.clone(), Some(coefficients.gather(&own))),
            None => Expansion::new(Basis::new(basis.kernel(), basis.samples().gather(&own))?, None),
        }
    };
    chosen.chunk_by(|&a, &b| places[a].0 == places[b].0).map(from_one_block).collect()
}
