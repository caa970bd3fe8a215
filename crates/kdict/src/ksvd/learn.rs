//! One iteration of K-SVD.

use kernel_core::{Real, Result};
use sparse_pursuit::{AtomGram, Pursuit};

use crate::space::{Atoms, Space};
use crate::training::is_usable;
use crate::update::{Factored, Group, Stored, update_atoms};

/// Codes every signal, updates the atoms, and replaces the unused ones by the worst-fitted signals.
/// Returns the summed squared residual of the codes.
pub(super) fn iterate<T: Real>(
    space: Space<T>,
    lengths: &[T],
    atoms: &mut Atoms<T>,
    pursuit: Pursuit,
) -> Result<f64> {
    let (gram, correlate) = (AtomGram::new(&atoms.gram())?, space.correlator(atoms));
    let mut codes = pursuit.omp_gram(&gram, space.signals(), &|signals, correlations, own| {
        own.copy_from_slice(&lengths[signals.clone()]);
        correlate(signals, correlations);
    })?;
    drop(correlate);

    let moved = match space {
        Space::Explicit(signals) => {
            let error = Stored::new(signals, &atoms.coordinates, &codes);
            update_atoms(atoms, error)
        }
        Space::Kernel(_) => {
            let groups = codes.iter_mut().enumerate().map(|(at, code)| Group::single(at, code));
            update_atoms(atoms, Factored::new(space, &mut groups.collect::<Vec<_>>()))
        }
    };

    let dead: Vec<usize> =
        (0..atoms.count()).filter(|it| moved.binary_search(it).is_err()).collect();
    if !dead.is_empty() {
        let residual = |signal: usize| codes[signal].residual;
        let mut worst: Vec<usize> =
            (0..codes.len()).filter(|&it| is_usable(residual(it))).collect();
        worst.sort_by(|&a, &b| residual(b).wide().total_cmp(&residual(a).wide()));
        for (atom, signal) in dead.into_iter().zip(worst) {
            space.adopt(atoms, atom, signal, lengths[signal]);
        }
    }
    Ok(codes.iter().map(|code| code.residual.wide().powi(2)).sum())
}
