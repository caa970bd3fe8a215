//! Supervised SOMP: each class chooses atoms that fit it, separate the classes, and differ from
//! the other classes' atoms (Shrivastava et al., Eq. 17 and Algorithm 1).
//!
//! On inner products from a feature space it is the kernel form, Eq. 22, with that equation's sign
//! corrected.

use kernel_core::{Columns, ColumnsMut, DMatrix, Real, Result, View, check, parallel};

use crate::somp::Somp;
use crate::{AtomGram, JointCode, Pursuit};

/// One class's signals, as a pursuit sees them.
#[derive(Clone, Copy, Debug)]
pub struct ClassSignals<'a, T: Real> {
    /// The atoms' inner products with the signals, a column for each signal.
    pub correlations: View<'a, T>,
    /// The signals' lengths.
    pub lengths: &'a [T],
}

impl Pursuit {
    /// Eq. 17 and 22 for one class, while the other classes' atoms stand still: SOMP with a `bonus` added
    /// to each atom's score. That is λ₁ times its Fisher term, less λ₂ times its coherence term.
    pub fn supervised_somp<T: Real>(
        &self,
        gram: &AtomGram<T>,
        class: ClassSignals<T>,
        bonus: &[T],
    ) -> Result<JointCode<T>> {
        check_bonus(gram, bonus)?;
        let mut somp = Somp::new(*self, gram, class.correlations, class.lengths)?;
        somp.set_bonus(bonus.iter().copied());
        Ok(somp.run())
    }

    /// Algorithm 1 as printed: the classes take turns to choose one of the same atoms by Eq. 17.
    ///
    /// `bonus` is λ₁ times each atom's Fisher term. `coherence` is λ₂, the weight of an atom's
    /// squared products, at unit length, with those that the other classes have chosen so far.
    pub fn supervised_somp_in_turns<T: Real>(
        &self,
        gram: &AtomGram<T>,
        classes: &[ClassSignals<T>],
        bonus: &[T],
        coherence: T,
    ) -> Result<Vec<JointCode<T>>> {
        check_bonus(gram, bonus)?;
        check::non_negative("the coherence weight", coherence.wide())?;
        let mut pursuits = Vec::new();
        for class in classes {
            pursuits.push(Somp::new(*self, gram, class.correlations, class.lengths)?);
        }

        // Each atom's summed squared products with the chosen atoms: of all classes, and of each.
        let mut all = vec![T::ZERO; gram.count()];
        let mut own = DMatrix::zeros(gram.count(), classes.len());
        let mut spare = all.clone();
        for _ in 0..gram.count() {
            parallel::chunks(&mut pursuits, (1, 1), |_, own| own[0].prepare());
            let mut any = false;
            for (class, pursuit) in pursuits.iter_mut().enumerate() {
                let others = all.iter().zip(own.col(class)).map(|(&all, &own)| all - own);
                pursuit.set_bonus(bonus.iter().zip(others).map(|(&it, sum)| it - coherence * sum));
                let Some(atom) = pursuit.choose() else { continue };
                let sums = all.iter_mut().zip(own.col_mut(class));
                for ((all, own), &product) in sums.zip(gram.column(atom, &mut spare)) {
                    *all += product * product;
                    *own += product * product;
                }
                any = true;
            }
            if !any {
                break;
            }
        }
        Ok(parallel::map(pursuits, Somp::finish))
    }
}

fn check_bonus<T: Real>(gram: &AtomGram<T>, bonus: &[T]) -> Result<()> {
    check::size("bonuses, one for each atom", gram.count(), bonus.len())?;
    check::finite("bonuses", &View::from_slice(bonus, bonus.len(), 1))
}
