//! Fig. 3: models learned from clean digits, tested on damaged ones.

use anyhow::Result;
use kernel_core::Polynomial;
use kernel_core::random::{Stream, stream};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::lineup::{self, Setup};
use super::tables::DIGIT_METHODS;
use crate::report::plot::{self, Panel};
use crate::statistics::Interval;
use crate::{Context, Draw, Experiment, Figure, Group, Row, Samples, Section, Source};

pub const FIG3: Experiment = Experiment {
    name: "fig3",
    title: "Fig. 3: noise and missing pixels on USPS",
    group: Group::Nldd,
    needs: &[Source::Usps],
    optional: &[],
    by_default: true,
    run: |context| run(context, &lineup::USPS, "fig3"),
};

pub const FIG3_DIGITS: Experiment = Experiment {
    name: "fig3-digits",
    title: "Noise and missing pixels on the embedded digits",
    group: Group::Embedded,
    needs: &[],
    run: |context| run(context, &lineup::DIGITS, "fig3-digits"),
    ..FIG3
};

/// The pairs of a kernel dictionary and a linear one that the paper compares.
const CLAIMS: [(&str, &str); 3] = [("kernel-ksvd", "ksvd"), ("nldd", "ksvd"), ("nldd", "fddl")];

/// A way to spoil a test image.
struct Damage {
    name: &'static str,
    title: &'static str,
    axis: &'static str,
    /// From none to the worst.
    levels: [f64; 5],
    /// What becomes of a pixel at a level.
    spoil: fn(f64, f64, &mut Stream) -> f64,
}

const DAMAGES: [Damage; 2] = [
    Damage {
        name: "noise",
        title: "(a) Gaussian noise",
        axis: "Standard deviation (pixels run from 0 to 1)",
        levels: [0.0, 0.25, 0.5, 0.75, 1.0],
        spoil: |pixel, deviation, random| {
            pixel + deviation * random.sample::<f64, _>(StandardNormal)
        },
    },
    Damage {
        name: "missing",
        title: "(b) Missing pixels",
        axis: "Share of pixels set to the background",
        levels: [0.0, 0.2, 0.4, 0.6, 0.8],
        spoil: |pixel, share, random| if random.random_bool(share) { 0.0 } else { pixel },
    },
];

/// For each method, a row for each level.
type Curves = Vec<Vec<Row>>;

fn run(context: &Context, setup: &Setup<Polynomial>, name: &str) -> Result<Section> {
    let draws = setup.protocol.draws(context)?;
    let mut section = Section::default();
    section.text(format!(
        "{} The models learn from clean images. Test images are damaged before the preparation, \
         and the tables give the accuracy in % over {} draws.",
        setup.describe(),
        draws.len()
    ));
    let mut all = Vec::new();
    for damage in &DAMAGES {
        all.push(damage.measure(context, setup, &draws)?);
    }
    let both = || DAMAGES.iter().zip(&all);
    let panels: Vec<Panel> = both().map(|(damage, curves)| damage.panel(curves)).collect();
    let caption = format!("Accuracy on damaged test images of the {} set.", setup.protocol.name);
    section.figures([Figure::svg(name, caption, plot::panels(&panels, &DIGIT_METHODS)?)]);
    for (damage, curves) in both() {
        let levels = damage.levels.map(|level| damage.label(level));
        let header: Vec<&str> =
            ["Method"].into_iter().chain(levels.iter().map(|it| &**it)).collect();
        let line = |curve: &Vec<Row>| {
            [curve[0].method.clone()].into_iter().chain(curve.iter().map(Row::summary)).collect()
        };
        section.table(&header, curves.iter().map(line));
        section.rows.extend(curves.concat());
    }
    section.text(
        "The paper claims that kernel dictionaries lead linear ones on damaged images, and that \
         the lead grows with the damage. Leads are in points, with their 95% intervals.",
    );
    let header = ["Lead of", "At", "Lead", "Verdict", "Growth from clean images", "Verdict"];
    section.table(&header, both().flat_map(|(damage, curves)| damage.claims(curves)));
    Ok(section)
}

impl Damage {
    fn label(&self, level: f64) -> String {
        format!("{} {level}", self.name)
    }

    fn measure(
        &self,
        context: &Context,
        setup: &Setup<Polynomial>,
        draws: &[Draw],
    ) -> Result<Curves> {
        let images = context.data.load(setup.protocol.source)?;
        let mut curves = vec![Vec::new(); DIGIT_METHODS.len()];
        for level in self.levels {
            let spoiled = draws.iter().map(|draw| {
                let mut test = (setup.protocol.split)(&images, draw.seed).test;
                // Stream 0 made the split.
                let mut random = stream(draw.seed, 1);
                test.x.apply(|pixel| *pixel = (self.spoil)(*pixel, level, &mut random));
                draw.prepare(&test)
            });
            let tests = spoiled.collect::<Result<Vec<Samples>>>()?;
            for (curve, name) in curves.iter_mut().zip(DIGIT_METHODS) {
                let row = context.measure_on(draws, &tests, &setup.entry(name))?;
                curve.push(row.with_variant(self.label(level)));
            }
        }
        Ok(curves)
    }

    fn panel(&self, curves: &Curves) -> Panel {
        let points = |curve: &Vec<Row>| {
            self.levels.into_iter().zip(curve.iter().filter_map(Row::mean)).collect()
        };
        let series = curves.iter().map(points).collect();
        Panel { title: self.title.into(), axes: [self.axis, "Accuracy, %"], series, joined: true }
    }

    /// A line for each claim, at the middle level and at the worst.
    fn claims(&self, curves: &Curves) -> Vec<Vec<String>> {
        let line = |(kernel, linear): (&str, &str), step: usize| {
            let curve = |name| curves.iter().find(|curve| curve[0].method == name);
            let (ours, theirs) = (curve(kernel)?, curve(linear)?);
            let [clean, damaged] = [0, step].map(|at| ours[at].differences(&theirs[at]));
            let growth: Vec<f64> = damaged.iter().zip(clean).map(|(to, from)| to - from).collect();
            let mut cells = vec![format!("{kernel} over {linear}"), self.label(self.levels[step])];
            for interval in [Interval::of(&damaged)?, Interval::of(&growth)?] {
                cells.extend([interval.to_string(), interval.verdict().into()]);
            }
            Some(cells)
        };
        [2, 4].into_iter().flat_map(|step| CLAIMS.map(|pair| line(pair, step))).flatten().collect()
    }
}
