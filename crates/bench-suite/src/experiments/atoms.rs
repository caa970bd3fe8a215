//! Fig. 2: what NLDD's atoms look like.

use anyhow::Result;
use kdict_io::{PixelOrder, image_grid_png};
use kernel_core::{DMatrix, Polynomial, preimages};

use super::lineup::{self, Setup};
use crate::{Context, Experiment, Figure, Group, Section, Source};

pub const FIG2: Experiment = Experiment {
    name: "fig2",
    title: "Fig. 2: pre-images of the atoms on USPS",
    group: Group::Nldd,
    needs: &[Source::Usps],
    optional: &[],
    by_default: true,
    run: |context| run(context, &lineup::USPS, "fig2"),
};

pub const FIG2_DIGITS: Experiment = Experiment {
    name: "fig2-digits",
    title: "Pre-images of the atoms on the embedded digits",
    group: Group::Embedded,
    needs: &[],
    run: |context| run(context, &lineup::DIGITS, "fig2-digits"),
    ..FIG2
};

/// How many images of each class are shown.
const SHOWN: usize = 10;

fn run(context: &Context, setup: &Setup<Polynomial>, name: &str) -> Result<Section> {
    let draw = setup.protocol.draw(context, 0)?;
    let model = setup.nldd().learn(&draw.train, draw.seed)?;
    let mut atoms = Vec::new();
    // With its own candidates, each class is one block of the dictionary.
    for block in model.dictionary().blocks() {
        let first = block.combined(DMatrix::identity(block.count(), SHOWN))?;
        atoms.extend(&preimages(&first)?);
    }
    let examples = draw.train.draw(SHOWN, 0, draw.seed).train.x;
    let atoms = DMatrix::from_vec(examples.nrows(), examples.ncols(), atoms);

    let shape = setup.protocol.source.shape();
    let grid = |images| image_grid_png(images, shape, PixelOrder::RowMajor, SHOWN);
    let (dataset, size) = (setup.protocol.name, setup.design.atoms);
    let mut section = Section::default();
    section.text(format!("NLDD on the draw of seed 0. {}", setup.describe()));
    section.figures([
        Figure::png(
            &format!("{name}-examples"),
            format!("(a) Training images of the {dataset} set, a class to a row."),
            grid(&examples)?,
        ),
        Figure::png(
            &format!("{name}-atoms"),
            format!("(b) Pre-images of the first {SHOWN} of each class's {size} atoms."),
            grid(&atoms)?,
        ),
    ]);
    Ok(section)
}
