//! Atoms as points in the space of the samples.

use kdict::Head;
use kernel_core::linalg::{mean_column, widened};
use kernel_core::{
    Basis, Columns, DMatrix, Expansion, Kernel, Real, Result, View, check, parallel, preimages,
};

use super::{Model, Pipeline};
use crate::{AnyKernel, Chain, Expert};

/// A model on image features keeps about this many pictures, to show its atoms.
const PICTURES: usize = 100;
/// Each is the average of this many images, so that none of them can be read back, out of about
/// this many in all.
const AVERAGED: usize = 16;
const SEARCHED: usize = 4096;

/// Atoms as points in the space of the samples.
///
/// Image features have no way back. A model on them keeps about 100 pictures instead, each the
/// average of the training images that are most like an atom.
#[derive(Clone, Debug, PartialEq)]
pub struct Atoms<T: Real> {
    /// A column for each atom, class by class. A table's cells are as its schema describes them.
    pub points: DMatrix<T>,
    /// How many of them each class has. A model without labels counts as one class.
    pub counts: Vec<usize>,
}

pub(super) fn atoms<T: Real>(pipeline: &Pipeline<T>, limit: usize) -> Result<Atoms<T>> {
    check::at_least_one("the number of atoms", limit)?;
    let Pipeline { chain, model, pictures, .. } = pipeline;
    if let Some(Atoms { points, counts }) = pictures {
        let (chosen, counts) = leading(counts, limit);
        return Ok(Atoms { points: points.gather(&chosen), counts });
    }
    let (points, counts, directions) = match (model.dictionary(), model.lead().map(|it| &it.expert))
    {
        (Some(dictionary), _) => {
            let (chosen, counts) = leading_atoms(model, limit);
            let mut values = Vec::new();
            for block in select(dictionary.blocks(), &chosen)? {
                values.extend_from_slice(preimages(&block)?.as_slice());
            }
            let directions = Kernel::<T>::is_linear(dictionary.kernel()) && !model.holds_samples();
            (DMatrix::from_vec(dictionary.features(), chosen.len(), values), counts, directions)
        }
        (_, Some(Expert::Trained(trained))) => {
            let (chosen, counts) = leading_atoms(model, limit);
            (trained.points()?.gather(&chosen), counts, false)
        }
        (_, Some(Expert::Means(means))) => (means.clone(), vec![1; means.ncols()], false),
        _ => return Err(model.kind().lacks("atoms")),
    };
    let mut chains = model.own_chain().into_iter().chain([chain]);
    Ok(Atoms {
        points: chains.try_fold(points, |points, it| it.invert(points, directions))?,
        counts,
    })
}

/// For the first atoms of each class, the average of the images of that class that are most like
/// them. A class of one image gets no picture. `labels` is empty for a model without classes.
pub(super) fn averages<T: Real>(
    chain: &Chain<T>,
    model: &Model<T>,
    images: View<T>,
    labels: &[usize],
) -> Result<Option<Atoms<T>>> {
    let mut classes = vec![Vec::new(); model.labels().len().max(1)];
    for image in 0..images.ncols() {
        let class = labels.get(image).map_or(Ok(0), |label| model.labels().binary_search(label));
        class.into_iter().for_each(|class| classes[class].push(image));
    }
    let (chosen, counts) = match model.dictionary().is_some() || model.trained().is_some() {
        true => leading_atoms(model, PICTURES.div_ceil(classes.len())),
        false => leading(&vec![1; classes.len()], 1),
    };
    let (mut chosen, mut values, mut kept) = (chosen.into_iter(), Vec::new(), Vec::new());
    for (members, &count) in classes.iter().zip(&counts) {
        let step = members.len().div_ceil((SEARCHED / classes.len()).max(AVERAGED));
        let own = images.gather(&Vec::from_iter(members.iter().copied().step_by(step.max(1))));
        let mut atoms: Vec<usize> = chosen.by_ref().take(count).collect();
        // With as many averages as images, the images could be solved for.
        atoms.truncate(if own.ncols() > 1 { own.ncols().div_ceil(AVERAGED / 2) } else { 0 });
        kept.push(atoms.len());
        for likeness in likeness(chain, model, &atoms, &own)? {
            let mut order: Vec<usize> = (0..own.ncols()).collect();
            parallel::sort(&mut order, &|a, b| likeness[b].total_cmp(&likeness[a]));
            values.extend(mean_column(&own.gather(&order[..order.len().min(AVERAGED)])));
        }
    }
    let points = DMatrix::from_vec(images.nrows(), kept.iter().sum(), values);
    Ok((!points.is_empty()).then_some(Atoms { points, counts: kept }))
}

/// For each of `atoms`, its share in each image's code, or the cosine of its angle with the features.
fn likeness<T: Real>(
    chain: &Chain<T>,
    model: &Model<T>,
    atoms: &[usize],
    images: &DMatrix<T>,
) -> Result<Vec<Vec<f64>>> {
    let chains = [chain].into_iter().chain(model.own_chain());
    let features = || chains.clone().try_fold(images.clone(), |x, it| it.transform(&x));
    if let Some(trained) = model.trained().filter(|_| !atoms.is_empty()) {
        let codes = widened(trained.codes(&features()?)?);
        return Ok(atoms.iter().map(|&atom| codes.row(atom).iter().copied().collect()).collect());
    }
    let Some(dictionary) = model.dictionary().filter(|_| !atoms.is_empty()) else {
        return Ok(vec![vec![0.0; images.ncols()]; atoms.len()]);
    };
    let features = features()?;
    let mut cosines = Vec::new();
    for block in select(dictionary.blocks(), atoms)? {
        let lengths = block.basis().lengths(&features);
        for row in block.project(&features)?.row_iter() {
            cosines.push(
                row.iter()
                    .zip(&lengths)
                    .map(|(it, length)| (it.abs() / length.max(T::SMALLEST)).wide())
                    .collect(),
            );
        }
    }
    Ok(cosines)
}

/// Up to `limit` atoms of each class, and how many that is. Where atoms belong to no class, a class
/// gets those that weigh most in its favour.
fn leading_atoms<T: Real>(model: &Model<T>, limit: usize) -> (Vec<usize>, Vec<usize>) {
    if let Some(sizes) = model.class_atoms() {
        return leading(&sizes, limit);
    }
    let Some(Head::Linear { weights, .. }) = model.scorer().map(|it| it.head()) else {
        return leading(&[model.outputs()], limit);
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
