//! The model that training starts from: principal axes, and each class's k-means centres.

use kernel_core::linalg::{
    Eigen, mean_column, product, symmetric_eigen, symmetric_product, transposed, widened,
};
use kernel_core::random::{Stream, stream};
use kernel_core::simd::{add_scaled, dot, scale, sum};
use kernel_core::{Columns, ColumnsMut, DMatrix, Result, parallel};
use rand::RngExt;

use super::descent::Job;
use super::targets::Targets;
use super::{AtomParts, Task, Votes};

/// The principal axes come from this many samples.
const SURVEYED: usize = 2000;
/// The projection keeps this share of the variance, in a number of axes between these two.
const KEPT_VARIANCE: f64 = 0.9;
const AXES: (usize, usize) = (32, 96);
/// With many features the axes are fewer, to keep the projection to this many numbers.
const LARGEST_PROJECTION: usize = 400_000;
/// The total variance of the projected samples. At this, a code spreads over many atoms.
const VARIANCE: f32 = 5.0;
/// The lead in logits that an atom gives its own class.
const VOTE: f32 = 20.0;
/// k-means runs on this many samples for each atom, for `ITERATIONS` rounds.
const SAMPLES_PER_ATOM: usize = 20;
const ITERATIONS: usize = 5;
/// Past this many classes, a matrix of votes would cost more than all the rest.
const MOST_VOTED_CLASSES: usize = 128;

/// A first model, and the share of the projected samples' variance that its atoms leave out.
/// `members` are in random order.
pub(super) fn start(
    job: &Job,
    members: &[usize],
    atoms: Option<usize>,
) -> Result<(AtomParts<f32>, f32)> {
    let Job { rows, targets, .. } = job;
    let groups = groups(targets, members);
    let size = |group: &Vec<usize>| {
        atoms.unwrap_or(default_atoms(targets.task, group.len())).min(group.len())
    };
    let sizes: Vec<usize> = groups.iter().map(size).collect();

    let mut survey =
        rows.centred(&members[..members.len().min(SURVEYED)], &vec![0.0; rows.features()])?;
    let centre = mean_column(&survey);
    (0..survey.ncols()).for_each(|sample| add_scaled(survey.col_mut(sample), -1.0, &centre));
    let projection = first_projection(&survey, sizes.iter().sum(), &mut stream(job.seed, 1))?;

    let cluster = |(group, &size): (&Vec<usize>, &usize)| {
        let group = &group[..group.len().min(SAMPLES_PER_ATOM * size)];
        Ok(k_means(&product(&projection, &rows.centred(group, &centre)?), size))
    };
    let clusters = parallel::try_map(groups.iter().zip(&sizes), cluster)?;
    let places: Vec<f32> = clusters.iter().flat_map(|it| it.centres.iter().copied()).collect();
    let atoms = transposed(&DMatrix::from_vec(projection.nrows(), sizes.iter().sum(), places));
    let seen: usize = clusters.iter().map(|it| it.nearest.len()).sum();
    let left_out = clusters.iter().map(|it| it.squared_error).sum::<f32>() / seen as f32 / VARIANCE;

    let outputs = targets.outputs;
    let (classes, votes) = match targets.task {
        Task::Classes => {
            let classes: Vec<usize> =
                (0..outputs).flat_map(|class| vec![class; sizes[class]]).collect();
            let vote = |atom: usize, class| {
                VOTE * (f32::from(classes[atom] == class) - 1.0 / outputs as f32)
            };
            let votes = match outputs {
                ..=MOST_VOTED_CLASSES => {
                    Votes::Trained(DMatrix::from_fn(classes.len(), outputs, vote))
                }
                _ => Votes::OwnClass(outputs),
            };
            (classes, votes)
        }
        Task::Values => {
            let (nearest, mut votes) = (&clusters[0].nearest, DMatrix::zeros(outputs, sizes[0]));
            let mut counts = vec![0.0_f32; sizes[0]];
            nearest.iter().for_each(|&atom| counts[atom] += 1.0);
            for (&sample, &atom) in members.iter().zip(nearest) {
                targets.add(sample, counts[atom].recip(), votes.col_mut(atom));
            }
            (Vec::new(), Votes::Trained(transposed(&votes)))
        }
    };
    Ok((AtomParts { centre, projection, atoms, classes, votes }, left_out))
}

/// The `members` that have a share in each class, or for values all of them as one group.
fn groups(targets: &Targets, members: &[usize]) -> Vec<Vec<usize>> {
    if targets.task == Task::Values {
        return vec![members.to_vec()];
    }
    let mut groups = vec![Vec::new(); targets.outputs];
    for &sample in members {
        targets.of(sample).iter().for_each(|&(class, _)| groups[class].push(sample));
    }
    groups
}

/// The number of atoms for a group of `samples`. It is capped, to keep time linear in the samples.
fn default_atoms(task: Task, samples: usize) -> usize {
    let (factor, most) = if task == Task::Classes { (0.7, 128) } else { (2.0, 512) };
    ((factor * (samples as f64).sqrt()).ceil() as usize).min(most)
}

/// The leading principal axes of the centred `survey`, as rows, for a model of so many `atoms`.
fn first_projection(
    survey: &DMatrix<f32>,
    atoms: usize,
    random: &mut Stream,
) -> Result<DMatrix<f32>> {
    /// Products are fastest on a multiple of this many axes.
    const LANES: usize = 16;
    let (features, samples) = survey.shape();
    let affordable = (LARGEST_PROJECTION / features / LANES * LANES).clamp(AXES.0, AXES.1);
    // A code depends on no more directions than there are atoms.
    let most = affordable.min(atoms.next_multiple_of(LANES)).min(features);
    let mut axes = DMatrix::identity(most, features);
    if most < features {
        // Subspace iteration. Rough axes will do, since training moves them.
        axes = DMatrix::from_fn(most, features, |_, _| random.random_range(-1.0..1.0));
        let mut squares = Vec::new();
        for _ in 0..4 {
            (axes, squares) = orthonormal(product(&product(&axes, survey), survey.t()))?;
        }
        let wanted = KEPT_VARIANCE * f64::from(dot(survey.as_slice(), survey.as_slice()));
        let needed = (1..most).find(|&count| sum(&squares[..count]) >= wanted).unwrap_or(most);
        axes = axes.rows(0, needed.next_multiple_of(LANES).max(AXES.0).min(most)).copied();
    }
    let places = product(&axes, survey);
    let variance = dot(places.as_slice(), places.as_slice()) / samples as f32;
    // Features are scaled to about 1, so a smaller variance is rounding.
    Ok(axes * if variance > 1e-10 { (VARIANCE / variance).sqrt() } else { 0.0 })
}

/// Orthonormal rows that span those of `matrix`, with its singular values, the largest first. Rows
/// beyond its rank are short.
fn orthonormal(matrix: DMatrix<f32>) -> Result<(DMatrix<f32>, Vec<f64>)> {
    let matrix = widened(matrix);
    let Eigen { values, mut vectors } = symmetric_eigen(&symmetric_product(&matrix, matrix.t()))?;
    let floor = (1e-12 * values[0]).max(f64::MIN_POSITIVE);
    let singular: Vec<f64> = values.iter().map(|value| value.max(floor).sqrt()).collect();
    singular.iter().enumerate().for_each(|(row, value)| scale(vectors.col_mut(row), value.recip()));
    Ok((product(vectors.t(), &matrix).map(|value| value as f32), singular))
}

struct Clusters {
    centres: DMatrix<f32>,
    /// Each point's centre.
    nearest: Vec<usize>,
    squared_error: f32,
}

/// Lloyd's algorithm, from the first `count` of the `points`.
fn k_means(points: &DMatrix<f32>, count: usize) -> Clusters {
    let (mut centres, mut nearest) = (points.columns(0, count).copied(), vec![0; points.ncols()]);
    for _ in 0..ITERATIONS {
        let lengths: Vec<f32> =
            (0..count).map(|at| dot(centres.col(at), centres.col(at))).collect();
        let (mut closeness, mut sizes) = (product(centres.t(), points), vec![0.0_f32; count]);
        for (point, nearest) in nearest.iter_mut().enumerate() {
            add_scaled(closeness.col_mut(point), -0.5, &lengths);
            *nearest = closeness.column(point).argmax().0;
            sizes[*nearest] += 1.0;
        }
        // A centre that has lost all its points stays where it is.
        (0..count).filter(|&at| sizes[at] > 0.0).for_each(|at| centres.col_mut(at).fill(0.0));
        for (point, &at) in nearest.iter().enumerate() {
            add_scaled(centres.col_mut(at), sizes[at].recip(), points.col(point));
        }
    }
    let squared_error = (points - centres.gather(&nearest)).norm_squared();
    Clusters { centres, nearest, squared_error }
}
