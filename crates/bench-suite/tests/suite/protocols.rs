//! Loading, splitting and preparing.

use std::collections::HashSet;

use bench_suite::{Context, Data, Draw, Protocol, Samples, Source};
use kernel_core::DMatrix;

use crate::clusters;
use crate::mat_file::{self, WIDTH};

#[test]
fn a_draw_is_stratified_disjoint_and_fixed_by_its_seed() {
    let x = DMatrix::from_fn(1, 90, |_, index| index as f64);
    let all = Samples { x, labels: (0..90).map(|index| index % 3).collect() };
    let ids = |part: &Samples| part.x.iter().map(|&id| id as usize).collect::<HashSet<_>>();
    let split = all.draw(20, 7, 4);
    assert!(split.train.members().iter().all(|members| members.len() == 20));
    assert!(split.test.members().iter().all(|members| members.len() == 7));
    assert!(split.test.x.iter().zip(&split.test.labels).all(|(&id, &it)| id as usize % 3 == it));
    assert!(ids(&split.train).is_disjoint(&ids(&split.test)));
    assert_eq!(split.train.x, all.draw(20, 7, 4).train.x);
    assert_ne!(ids(&split.train), ids(&all.draw(20, 7, 5).train));
}

#[test]
fn the_preparation_learns_nothing_from_the_test_samples() {
    let split = clusters(8, &[20, 20], 1.0).draw(10, 10, 0);
    let mut changed = split.clone();
    changed.test.x.add_scalar_mut(3.0);
    let [first, second] = [split, changed].map(|it| Draw::new("", 0, it, Protocol::YALE_B.steps));
    assert_eq!(first.unwrap().preparation, second.unwrap().preparation);
}

#[test]
fn ar_is_read_upright_and_split_by_sitting_and_by_person() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("AR_DAT.mat");
    std::fs::write(&path, mat_file::ar(100, 7)).unwrap();
    let context = Context::new(Data::new([(Source::Ar, path)]), true);

    let draws = Protocol::AR.pixels().draws(&context).unwrap();
    let [Draw { train, test, .. }] = &draws[..] else { panic!("a fixed split has one draw") };
    assert_eq!((train.x.shape(), test.x.shape()), ((2580, 700), (2580, 699)));
    assert_eq!(test.members()[76].len(), 6);
    assert_eq!(train.x.rows(0, WIDTH).min(), 1.0);
    assert!(train.x.rows_range(WIDTH..).max() < 1.0);

    let gender = Protocol::AR_GENDER.pixels().draw(&context, 0).unwrap();
    let sizes = |part: &Samples| part.members().iter().map(Vec::len).collect::<Vec<_>>();
    assert_eq!((sizes(&gender.train), sizes(&gender.test)), (vec![350, 350], vec![350, 349]));
    for (image, &person) in train.x.column_iter().zip(&train.labels) {
        let side = if person % 50 < 25 { &gender.train } else { &gender.test };
        let place = side.x.column_iter().position(|other| other == image).unwrap();
        assert_eq!(side.labels[place], usize::from(person >= 50));
    }
}
