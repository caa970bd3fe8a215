//! `kdict atoms`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use kdict_io::{ImageShape, Input, Layout, PixelOrder, image_grid_png, write_atomic};
use kdict_pipeline::{Kind, Pipeline};
use kernel_core::DMatrix;

use crate::flags::{RunFlags, count, no_effect};
use crate::model::{layout_of, predicts, with_model};
use crate::output::{Rows, Table, check_output, has_extension};
use crate::samples::Number;

/// How many atoms of each class a picture shows by default.
const SHOWN_PER_CLASS: usize = 20;
/// The same for a dictionary without classes.
const SHOWN: usize = 400;

#[derive(Clone, Copy, ValueEnum)]
enum Order {
    Rows,
    Columns,
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  kdict atoms model.kdict -o atoms.png
  kdict atoms dictionary.kdict --image 8x8 --limit 64 -o atoms.png
  kdict atoms dictionary.kdict -o atoms.csv

A classifier's picture has a row for each class. A model on image features shows averages of
the training images that are nearest to its atoms. CSV has categories and dates as text.")]
pub struct Atoms {
    /// A model from `kdict fit` or `kdict learn`
    model: PathBuf,
    /// A .png for a picture, or a .csv or .npy for a row for each atom
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The images' height and width, if the model does not know them
    #[arg(long, value_name = "HxW")]
    image: Option<ImageShape>,
    /// Which way a sample's pixels run [default: columns for MAT files, else rows]
    #[arg(long, value_name = "ORDER")]
    pixel_order: Option<Order>,
    /// The most atoms of each class [default in a picture: 20, or 400 without classes]
    #[arg(long, value_name = "N", value_parser = count)]
    limit: Option<usize>,
    #[command(flatten)]
    run: RunFlags,
}

impl Atoms {
    pub fn run(self) -> Result<()> {
        let numbers = ["csv", "npy"].iter().any(|format| has_extension(&self.output, format));
        no_effect("--image", numbers && self.image.is_some(), "on a table of numbers")?;
        no_effect("--pixel-order", numbers && self.pixel_order.is_some(), "on a table of numbers")?;
        check_output(&self.output, &["png", "csv", "npy"], &[Input::path(&self.model)])?;
        self.run.start_threads()?;
        with_model!(&self.model, |model| {
            let layout = layout_of(&model)?;
            if numbers { self.write(&model, &layout) } else { self.draw(&model, &layout) }
        })
    }

    fn find<T: Number>(
        &self,
        model: &Pipeline<T>,
        limit: usize,
    ) -> Result<kdict_pipeline::Atoms<T>> {
        let _progress = self.run.progress("finding pre-images");
        model.atoms(self.limit.unwrap_or(limit)).with_context(|| self.model.display().to_string())
    }

    fn write<T: Number>(&self, model: &Pipeline<T>, layout: &Layout) -> Result<()> {
        let mut atoms = self.find(model, usize::MAX)?;
        if model.schema().is_some() {
            atoms.points.apply(|cell| *cell = without_rounding_error(*cell));
        }
        let headings = match layout.feature_names() {
            Some(names) => names.into_iter().map(str::to_owned).collect(),
            None => (1..=layout.features).map(|feature| format!("x{feature}")).collect(),
        };
        let classes =
            atoms.counts.iter().enumerate().flat_map(|(class, &count)| vec![class; count]);
        let classes: Vec<usize> = classes.collect();
        let labels = model.kind().is_classifier().then_some(classes.as_slice());
        let (output, schema) = (Some(self.output.as_path()), &layout.schema);
        let has_text = !schema.is_numeric() || atoms.points.iter().any(|it| it.wide().is_nan());
        let kinds = if has_text { schema.kinds() } else { &[] };
        let mut table = Table::new(output, model.classes(), headings).of_kinds(kinds);
        table.write(&Rows { kept: &[], labels, numbers: &atoms.points })?;
        table.finish()
    }

    fn draw<T: Number>(&self, model: &Pipeline<T>, layout: &Layout) -> Result<()> {
        let (path, pixels) = (self.model.display(), model.features());
        ensure!(
            model.kind() == Kind::Dictionary || predicts(model.kind()),
            "{path}: a {} has no atoms",
            model.kind()
        );
        let shape = self.image.or(layout.image).with_context(|| {
            format!(
                "{path}: the model does not know its {pixels} features as an image; \
                 add --image HxW, or write the numbers with -o atoms.csv"
            )
        })?;
        let shape = (shape.holding(pixels))
            .with_context(|| format!("--image {shape} does not fit samples of {pixels} values"))?;
        let order = match self.pixel_order {
            Some(Order::Rows) => PixelOrder::RowMajor,
            Some(Order::Columns) => PixelOrder::ColumnMajor,
            None => layout.order,
        };

        let by_class = model.kind().is_classifier();
        let atoms = self.find(model, if by_class { SHOWN_PER_CLASS } else { SHOWN })?;
        let most = atoms.counts.iter().copied().max().unwrap_or(0);
        // A class with fewer atoms leaves the rest of its row blank.
        let mut tiles = DMatrix::zeros(pixels, most * atoms.counts.len());
        let places =
            atoms.counts.iter().enumerate().flat_map(|(row, &n)| row * most..row * most + n);
        for (place, atom) in places.zip(atoms.points.column_iter()) {
            tiles.set_column(place, &atom.map(T::wide));
        }
        let across = if by_class { most } else { (most as f64).sqrt().ceil() as usize };
        write_atomic(&self.output, image_grid_png(&tiles, shape, order, across)?)?;
        let (shown, all) = (atoms.points.ncols(), model.model().outputs());
        if shown < all {
            self.run.note(format_args!("the picture shows {shown} of the {all} atoms"));
        }
        Ok(())
    }
}

/// A table's cell comes back from its preprocessing with errors in the last digits.
fn without_rounding_error<T: Number>(cell: T) -> T {
    format!("{:.12e}", cell.wide()).parse().map_or(cell, T::of)
}
