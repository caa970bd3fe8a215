//! Supervised SOMP: each class chooses atoms that fit it, separate the classes, and differ from
//! the other classes' atoms (Shrivastava et al., Eq. 17 and Algorithm 1).

use std::ops::Range;

use kernel_core::{Columns, Error, Real, Result, View, check, dispatch};

use crate::somp::Somp;
use crate::{AtomGram, JointCode, Pursuit};

/// One class's part in a supervised SOMP.
#[derive(Clone, Debug)]
pub struct ClassSignals<'a, T: Real> {
    /// The atoms that it may choose from.
    pub candidates: Range<usize>,
    /// The candidates' inner products with its signals, a column each.
    pub correlations: View<'a, T>,
    /// Its signals' lengths.
    pub lengths: &'a [T],
}

/// The terms that Eq. 17 adds to SOMP's score.
#[derive(Clone, Copy, Debug)]
pub struct Supervision<'a, T> {
    /// Each atom's Fisher term, times λ₁.
    pub bonus: &'a [T],
    /// λ₂, the weight of an atom's squared products with those that the other classes have chosen.
    pub coherence: T,
    /// Whether those squares are averaged, and not summed as printed.
    pub averaged: bool,
}

/// The result of a supervised SOMP.
#[derive(Clone, Debug)]
pub struct Supervised<T: Real> {
    /// Each class's code. Its atoms are counted from the start of the class's candidates.
    pub codes: Vec<JointCode<T>>,
    /// F₂ of Eq. 14 over the chosen atoms.
    pub coherence: T,
}

impl Pursuit {
    /// Algorithm 1: the classes take turns, each choosing one atom by Eq. 17 until it stops.
    ///
    /// `gram` holds the inner products of all atoms, which have unit length. With inner products
    /// in a feature space this is the kernel form, Eq. 22, with that equation's sign corrected.
    pub fn supervised_somp<T: Real>(
        &self,
        gram: &impl Columns<T>,
        classes: &[ClassSignals<T>],
        supervision: Supervision<T>,
    ) -> Result<Supervised<T>> {
        let gram = gram.whole();
        let grams = candidate_grams(gram, classes)?;
        check::size("bonuses", gram.nrows(), supervision.bonus.len())?;
        check::finite("bonuses", &View::from_slice(supervision.bonus, gram.nrows(), 1))?;
        check::non_negative("the coherence weight", supervision.coherence.wide())?;
        let start =
            |class: &'_ ClassSignals<T>| grams.iter().position(|it| it.0 == class.candidates);
        let mut pursuits = Vec::new();
        for class in classes {
            let gram = &grams[start(class).unwrap_or_default()].1;
            pursuits.push(Somp::new(*self, gram, class.correlations, class.lengths)?);
        }

        let mut overlap = Overlap::new(gram, classes);
        for _ in 0..gram.nrows() {
            let before = overlap.count;
            for (index, (class, pursuit)) in classes.iter().zip(&mut pursuits).enumerate() {
                let divisor = if supervision.averaged { overlap.others(index).max(1) } else { 1 };
                let weight = supervision.coherence / T::count(divisor);
                let terms =
                    supervision.bonus[class.candidates.clone()].iter().zip(overlap.of(index));
                pursuit.set_bonus(terms.map(|(&bonus, overlap)| bonus - weight * overlap));
                if let Some(atom) = pursuit.step() {
                    overlap.add(index, atom);
                }
            }
            if overlap.count == before {
                break;
            }
        }

        let codes: Vec<JointCode<T>> = pursuits.into_iter().map(Somp::finish).collect();
        let coherence = codes.iter().enumerate().map(|(class, code)| {
            let overlap: Vec<T> = overlap.of(class).collect();
            code.atoms.iter().map(|&atom| overlap[atom]).sum::<T>()
        });
        Ok(Supervised { coherence: coherence.sum(), codes })
    }
}

/// The Gram matrix of each distinct range of candidates.
fn candidate_grams<T: Real>(
    gram: View<T>,
    classes: &[ClassSignals<T>],
) -> Result<Vec<(Range<usize>, AtomGram<T>)>> {
    check::size("columns in the atoms' Gram matrix", gram.nrows(), gram.ncols())?;
    let mut grams: Vec<(Range<usize>, AtomGram<T>)> = Vec::new();
    for ClassSignals { candidates, .. } in classes {
        if candidates.start > candidates.end || candidates.end > gram.nrows() {
            let allowed = format!("within the {} atoms", gram.nrows());
            return Err(Error::setting(
                "a range of candidates",
                format!("{candidates:?}"),
                allowed,
            ));
        }
        if grams.iter().all(|known| known.0 != *candidates) {
            let block = gram.view_range(candidates.clone(), candidates.clone());
            grams.push((candidates.clone(), AtomGram::new(&block)?));
        }
    }
    Ok(grams)
}

/// Each atom's summed squared products with the chosen atoms: of all classes, and of each.
struct Overlap<'a, T: Real> {
    gram: View<'a, T>,
    all: Vec<T>,
    count: usize,
    /// For each class: its candidates, their sums over its own atoms, and how many those are.
    own: Vec<(Range<usize>, Vec<T>, usize)>,
}

impl<'a, T: Real> Overlap<'a, T> {
    fn new(gram: View<'a, T>, classes: &[ClassSignals<T>]) -> Self {
        let own =
            |it: &ClassSignals<T>| (it.candidates.clone(), vec![T::ZERO; it.candidates.len()], 0);
        let own = classes.iter().map(own).collect();
        Self { gram, all: vec![T::ZERO; gram.nrows()], count: 0, own }
    }

    fn add(&mut self, class: usize, atom: usize) {
        let (candidates, own, count) = &mut self.own[class];
        let products = self.gram.col(candidates.start + atom);
        for (sums, products) in [(&mut self.all, products), (own, &products[candidates.clone()])] {
            dispatch!(|_simd| for (sum, &product) in sums.iter_mut().zip(products) {
                *sum += product * product;
            });
        }
        *count += 1;
        self.count += 1;
    }

    /// How many atoms the other classes have chosen.
    fn others(&self, class: usize) -> usize {
        self.count - self.own[class].2
    }

    /// The sums of a class's candidates over the other classes' atoms.
    fn of(&self, class: usize) -> impl Iterator<Item = T> {
        let (candidates, own, _) = &self.own[class];
        self.all[candidates.clone()].iter().zip(own).map(|(&all, &own)| all - own)
    }
}
