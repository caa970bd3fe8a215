//! A member's model, to the file's types and back.

use kdict::trained::{AtomModel, AtomParts, Votes};
use kernel_core::Real;
use mkpca::{RegressionParts, RegressionSummary, WaveletRegressionModel};

use super::container::Tensors;
use super::parts::each;
use super::{Container, FileError, read, v2, write};
use crate::Expert;

pub(super) fn store<'a, T: Real>(
    file: &mut Tensors<'a>,
    tensors: String,
    expert: &'a Expert<T>,
) -> v2::Expert {
    let name = |part: &str| format!("{tensors}{part}");
    match expert {
        Expert::Dictionary(scorer) => v2::Expert::Dictionary(write::scorer(file, tensors, scorer)),
        Expert::Trained(model) => {
            let AtomParts { centre, projection, atoms, classes, votes } = model.parts();
            file.vector(name("centre"), centre);
            file.compact(name("projection"), projection);
            file.compact(name("atoms"), atoms);
            if let Votes::Trained(votes) = votes {
                file.compact(name("votes"), votes);
            }
            v2::Expert::Trained { tensors, classes: classes.clone(), outputs: votes.outputs() }
        }
        Expert::Wavelets(model) => {
            let RegressionParts { summary, coefficients } = model.to_parts();
            file.copy(name("coefficients"), &coefficients);
            let RegressionSummary { features, outputs, placements, depths } = summary;
            let grid = |(placements, depths): (Vec<_>, Vec<u8>)| v2::Grid {
                placements: each(placements),
                depths: depths.iter().map(|depth| char::from(depth.wrapping_add(b'0'))).collect(),
            };
            let grids = placements.into_iter().zip(depths).map(grid).collect();
            v2::Expert::Wavelets {
                tensors,
                features: each(features),
                outputs: each(outputs),
                grids,
            }
        }
        Expert::Means(means) => {
            file.matrix(name("means"), means);
            v2::Expert::Means { tensors }
        }
        Expert::Linear(weights) => {
            file.matrix(name("weights"), weights);
            v2::Expert::Linear { tensors }
        }
    }
}

pub(super) fn restore<T: Real>(
    file: &Container,
    stored: v2::Expert,
) -> Result<Expert<T>, FileError> {
    Ok(match stored {
        v2::Expert::Dictionary(scorer) => Expert::Dictionary(read::scorer(file, scorer)?),
        v2::Expert::Trained { tensors, classes, outputs } => {
            let name = |part: &str| format!("{tensors}{part}");
            if !classes.is_sorted() {
                return Err(FileError::invalid("the atoms do not stand class by class"));
            }
            Expert::Trained(AtomModel::from_parts(AtomParts {
                centre: file.vector(&name("centre"))?,
                projection: file.matrix(&name("projection"))?,
                atoms: file.matrix(&name("atoms"))?,
                votes: file
                    .optional(&name("votes"))?
                    .map_or(Votes::OwnClass(outputs), Votes::Trained),
                classes,
            })?)
        }
        v2::Expert::Wavelets { tensors, features, outputs, grids } => {
            let grid = |v2::Grid { placements, depths }| {
                (each(placements), depths.chars().map(|it| (it as u8).wrapping_sub(b'0')).collect())
            };
            let (placements, depths) = grids.into_iter().map(grid).unzip();
            let (features, outputs) = (each(features), each(outputs));
            Expert::Wavelets(WaveletRegressionModel::from_parts(RegressionParts {
                summary: RegressionSummary { features, outputs, placements, depths },
                coefficients: file.matrix(&format!("{tensors}coefficients"))?,
            })?)
        }
        v2::Expert::Means { tensors } => Expert::Means(file.finite(&format!("{tensors}means"))?),
        v2::Expert::Linear { tensors } => {
            Expert::Linear(file.finite(&format!("{tensors}weights"))?)
        }
    })
}
