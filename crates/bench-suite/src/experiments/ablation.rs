//! What each of NLDD's parts is worth.

use anyhow::Result;
use kdict::Pool;
use kernel_core::Kernel;

use super::lineup::{self, Setup};
use crate::methods::{Design, Discriminative};
use crate::{Context, Entry, Experiment, Group, Row, Section, Source};

pub const ABLATION: Experiment = Experiment {
    name: "ablation",
    title: "Ablation: the two weights, the atom pool and the dictionary size",
    group: Group::Checks,
    needs: &[Source::Usps, Source::YaleB],
    optional: &[],
    by_default: true,
    run: |context| {
        let mut section = sweep(context, &lineup::USPS, &[10, 25, 50, 100])?;
        section.append(sweep(context, &lineup::YALE_B, &[3, 5, 15, 10])?);
        Ok(section)
    },
};

const FISHER: [f64; 5] = [0.0, 7.0, 70.0, 700.0, 7000.0];
const COHERENCE: [f64; 5] = [0.0, 4.0, 40.0, 400.0, 4000.0];

/// Varies one thing at a time. The weights are varied at the last of the `sizes`, all of which
/// are below the class size: with an atom for every sample there is nothing to choose.
fn sweep<K: Kernel<f64> + Copy>(
    context: &Context,
    setup: &Setup<K>,
    sizes: &[usize; 4],
) -> Result<Section> {
    let draws = setup.protocol.draws(context)?;
    let measure = |method: Discriminative<K>| -> Result<Row> {
        let Discriminative { design, fisher, coherence, pool, .. } = method;
        let pool = if pool == Pool::Own { "own" } else { "shared" };
        let variant = format!("{} atoms, {pool} pool, λ₁ {fisher}, λ₂ {coherence}", design.atoms);
        Ok(context.measure(&draws, &Entry::new("nldd", method))?.with_variant(variant))
    };
    let sized = |atoms| Discriminative { design: Design { atoms, ..setup.design }, ..setup.nldd() };
    let base = sized(sizes[3]);
    let shared = Discriminative { pool: Pool::Shared, ..base };

    let mut methods = vec![base, Discriminative { fisher: 0.0, coherence: 0.0, ..base }];
    methods.extend(FISHER.map(|fisher| Discriminative { fisher, ..base }));
    methods.extend(COHERENCE.map(|coherence| Discriminative { coherence, ..base }));
    methods.extend([shared, Discriminative { coherence: 0.0, ..shared }]);
    methods.extend(sizes[..3].iter().map(|&atoms| sized(atoms)));
    let rows = methods.into_iter().map(measure).collect::<Result<Vec<Row>>>()?;

    let line = |(place, row): (usize, &Row)| {
        let change = match row.lead_over(&rows[0]) {
            _ if place == 0 => "the reference".into(),
            Some(lead) if !row.coincides_with(&rows[0]) => lead.to_string(),
            _ => "none: every prediction is the same".into(),
        };
        vec![
            row.variant.clone().unwrap_or_default(),
            row.summary(),
            row.trials.len().to_string(),
            change,
        ]
    };
    let mut section = Section::default();
    section.text(format!("Data set {}. {}", setup.protocol.name, setup.describe()));
    let header = ["NLDD with", "Accuracy, %", "Draws", "Change (95% interval)"];
    section.table(&header, rows.iter().enumerate().map(line));
    section.rows = rows;
    Ok(section)
}
