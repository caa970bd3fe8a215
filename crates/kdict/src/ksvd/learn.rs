//! One iteration of K-SVD.

use kernel_core::linalg::zeros;
use kernel_core::{Columns, ColumnsMut, Real, Result};
use sparse_pursuit::{AtomGram, Code, Coder};

use crate::space::{Atoms, Space};
use crate::training::make_atom;
use crate::update::{
    Averaged, Factored, Group, Step, Stored, add_products, completed, update_atoms, worst_fitted,
};

/// With this many signals to an atom, refitting their weights gains less than overshooting does.
const MANY_USES: usize = 128;
/// On patches, digits and clusters alike, the error falls faster as this nears its limit of 1.
const OVERSHOOT: f64 = 0.8;

/// The settings of one iteration.
#[derive(Clone, Copy)]
pub(super) struct Round {
    pub(super) coder: Coder,
    pub(super) non_negative: bool,
    pub(super) is_last: bool,
}

/// Codes every signal, updates the atoms, and replaces the unused ones by the worst-fitted signals.
/// Returns twice the codes' summed [objective](Coder::objective).
pub(super) fn iterate<T: Real>(
    space: Space<T>,
    known: Option<&[bool]>,
    lengths: &[T],
    atoms: &mut Atoms<T>,
    round: Round,
) -> Result<f64> {
    let Round { coder, non_negative, .. } = round;
    let mut codes = encode(space, known, lengths, atoms, coder)?;
    let objective: f64 = codes.iter().map(|code| coder.objective(code)).sum();

    let whole = match (space, known) {
        (Space::Explicit(signals), Some(known)) => {
            Some(completed(signals, known, &atoms.coordinates, &codes))
        }
        _ => None,
    };
    let space = whole.as_ref().map_or(space, |whole| Space::Explicit(whole.whole()));
    let moved = update(space, atoms, &mut codes, round);

    let dead: Vec<usize> =
        (0..atoms.count()).filter(|it| moved.binary_search(it).is_err()).collect();
    if !dead.is_empty() {
        for (atom, signal) in dead.into_iter().zip(worst_fitted(&codes, lengths)) {
            space.adopt(atoms, atom, signal);
            if non_negative {
                make_atom(atoms.coordinates.col_mut(atom), true);
            }
        }
    }
    Ok(2.0 * objective)
}

/// Algorithm 2, which refits each atom's weights with it. The weights stay fixed if a refit would
/// undo a penalty or a bound, or if there are many. One pass over the signals then serves all the
/// atoms. Returns the atoms that moved.
fn update<T: Real>(
    space: Space<T>,
    atoms: &mut Atoms<T>,
    codes: &mut [Code<T>],
    round: Round,
) -> Vec<usize> {
    let (count, uses) = (atoms.count(), codes.iter().map(|code| code.atoms.len()).sum::<usize>());
    let refit = matches!(round.coder, Coder::Omp(_)) && uses < MANY_USES * count;
    // Overshooting helps only the next iteration, so the last one does not.
    let overshoot = if refit || round.is_last { 0.0 } else { OVERSHOOT };
    let step = Step { non_negative: round.non_negative, overshoot };
    match space {
        _ if uses == 0 => Vec::new(),
        Space::Explicit(signals) if refit => {
            let error = Stored::new(signals, &atoms.coordinates, codes);
            update_atoms(atoms, error, step)
        }
        Space::Explicit(signals) => {
            let (mut weights, mut samples) = (zeros(count, count), zeros(signals.nrows(), count));
            add_products(
                (&mut weights, &mut samples),
                T::count(codes.len()).recip(),
                signals,
                codes,
            );
            update_atoms(atoms, Averaged::new(&weights, &samples), step)
        }
        Space::Kernel(_) => {
            let groups = codes.iter_mut().enumerate().map(|(at, code)| Group::single(at, code));
            update_atoms(atoms, Factored::new(space, &mut groups.collect::<Vec<_>>(), refit), step)
        }
    }
}

fn encode<T: Real>(
    space: Space<T>,
    known: Option<&[bool]>,
    lengths: &[T],
    atoms: &Atoms<T>,
    coder: Coder,
) -> Result<Vec<Code<T>>> {
    // A class of blank samples has no atoms, which only `encode_gram` allows.
    if let (Space::Explicit(signals), 1..) = (space, atoms.count()) {
        return coder.encode_masked(&atoms.coordinates, &signals, known);
    }
    let gram = AtomGram::new(&atoms.gram())?;
    coder.encode_gram(&gram, space.signals(), &|signals, correlations, own| {
        own.copy_from_slice(&lengths[signals.clone()]);
        space.correlate(atoms, signals, correlations);
    })
}
