//! Finding a pair of columns that tell much together and little apart, as in XOR or rings.
//!
//! Among many columns of noise, such a pair gives a metric no gradient to follow.

use kdict::ridge::Goals;
use kernel_core::DMatrix;

/// Pairs are tried among this many values, on this many rows.
const MOST_VALUES: usize = 200;
const MOST_ROWS: usize = 2000;
/// A grid counts if it is this many standard errors better than chance.
const SIGNIFICANT: f64 = 5.5;

/// The pair whose grid of cells explains the goals best, if that is far beyond chance and beyond
/// what any value does alone.
pub(super) fn best(points: &DMatrix<f32>, goals: &Goals) -> Option<[usize; 2]> {
    let (values, rows) = (points.nrows(), points.ncols().min(MOST_ROWS));
    if !(3..=MOST_VALUES).contains(&values) {
        return None;
    }
    // One number stands for a row's goal: the value itself, or a sign for each class.
    let signed = |&(output, value): &(usize, f64)| if output % 2 == 0 { value } else { -value };
    let mut targets: Vec<f32> =
        (0..rows).map(|at| goals.of(at).iter().map(signed).sum::<f64>() as f32).collect();
    let mean = targets.iter().sum::<f32>() / rows as f32;
    targets.iter_mut().for_each(|target| *target -= mean);
    let squares: f32 = targets.iter().map(|it| it * it).sum();
    let fourths: f32 = targets.iter().map(|it| it.powi(4)).sum();

    // A coarse grid sees XOR in few rows, and one of about three rows a cell sees fine rings.
    let judged = [4, (rows / 3).isqrt().max(5)].map(|side| {
        let bins: Vec<Vec<u16>> =
            (0..values).map(|value| bins(points, value, rows, side)).collect();
        let mut cells = vec![(0.0_f32, 0.0_f32); side * side];
        // The summed products of the targets that share a cell, over its standard error by chance.
        let mut agreement = |first: usize, second: usize| {
            cells.fill((0.0, 0.0));
            for ((&a, &b), target) in bins[first].iter().zip(&bins[second]).zip(&targets) {
                let cell = &mut cells[usize::from(a) * side + usize::from(b)];
                *cell = (cell.0 + target, cell.1 + target * target);
            }
            let (products, variance) = cells
                .iter()
                .fold((-squares, -fourths), |sum, it| (sum.0 + it.0 * it.0, sum.1 + it.1 * it.1));
            f64::from(products) / f64::from(2.0 * variance).max(f64::MIN_POSITIVE).sqrt()
        };
        let alone: Vec<f64> = (0..values).map(|value| agreement(value, value).max(0.0)).collect();
        let pairs = (0..values).flat_map(|first| (0..first).map(move |second| [first, second]));
        let gains = pairs.map(|[a, b]| (agreement(a, b) - alone[a] - alone[b], [a, b]));
        gains.max_by(|a, b| a.0.total_cmp(&b.0))
    });
    let best = judged.into_iter().flatten().max_by(|a, b| a.0.total_cmp(&b.0))?;
    (best.0 > SIGNIFICANT).then_some(best.1)
}

/// Each row's bin of a value, among `side` of about equal counts. Equal values share a bin.
fn bins(points: &DMatrix<f32>, value: usize, rows: usize, side: usize) -> Vec<u16> {
    let own: Vec<f32> = points.row(value).iter().take(rows).copied().collect();
    let mut sorted = own.clone();
    sorted.sort_unstable_by(f32::total_cmp);
    let edges: Vec<f32> = (1..side).map(|at| sorted[at * rows / side]).collect();
    own.iter().map(|value| edges.partition_point(|edge| edge < value) as u16).collect()
}
