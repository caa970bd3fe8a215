use crate::*;
use kdict_io::{ImageShape, PixelOrder};

const X: [[f64; 3]; 2] = [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];

fn open(name: &str, options: &ReadOptions) -> Result<Dataset> {
    read(Input::path(fixture_path(name)), options)
}

fn variables(samples: &str, labels: &str) -> ReadOptions {
    ReadOptions { variable: Some(samples.into()), ..ReadOptions::labelled(labels) }
}

#[test]
fn npy_in_either_order_and_any_type() {
    assert_eq!(rows(&open("c.npy", &plain()).unwrap()), X);
    assert_eq!(rows(&open("fortran.npy", &plain()).unwrap()), [[1.0, 3.0, 5.0], [2.0, 4.0, 6.0]]);
    assert_eq!(rows(&open("half.npy", &plain()).unwrap()), X.map(|row| row.map(|x| x / -4.0)));
    let data = open("c.npy", &ReadOptions::labelled("last")).unwrap();
    assert_eq!(
        (rows(&data), labels(&data)),
        (vec![vec![1.0, 2.0], vec![4.0, 5.0]], vec!["3", "6"])
    );
}

#[test]
fn stacks_of_images_are_alike_in_every_format() {
    let pixels: Vec<u8> = (0..24).collect();
    let stacks = [
        open("stack.npy", &plain()),
        open("stack-fortran.npy", &plain()),
        open("v7.mat", &variables("stack", "gnd")),
        parse(gzip(idx(&[2, 3, 4], &pixels)), &plain()),
    ];
    for stack in stacks.map(Result::unwrap) {
        assert!(stack.samples.iter().copied().eq(pixels.iter().copied().map(f64::from)));
        assert_eq!(stack.layout.image, Some(ImageShape::new(3, 4)));
        assert_eq!(stack.layout.order, PixelOrder::RowMajor);
    }
    let mut layout = Layout::plain(12);
    layout.order = PixelOrder::ColumnMajor;
    let turned = open("stack.npy", &ReadOptions { layout: Some(layout), ..plain() }).unwrap();
    assert_eq!(turned.samples.as_slice()[..4], [0.0, 4.0, 8.0, 1.0]);
}

#[test]
fn npz_finds_its_variables() {
    for (name, expected) in [("named.npz", ["b", "a"]), ("unnamed.npz", ["9007199254740993", "-1"])]
    {
        let data = open(name, &required()).unwrap();
        assert_eq!(rows(&data), X);
        assert_eq!(labels(&data), expected);
    }
}

#[test]
fn mat_variables_are_chosen_by_name_past_a_struct() {
    for name in ["v6.mat", "v7.mat"] {
        let data = open(name, &required()).unwrap();
        assert_eq!((rows(&data), labels(&data)), (X.map(Vec::from).to_vec(), vec!["2", "1"]));
        assert_eq!(data.layout.order, PixelOrder::ColumnMajor);
        assert_eq!(parse(gzip(fixture(name)), &required()).unwrap(), data);
        assert_eq!(rows(&open(name, &variables("columns", "gnd")).unwrap()), X);
        assert_eq!(
            rows(&open(name, &variables("thin", "gnd")).unwrap()),
            [[0.0, 2.0, 0.0], [4.0, 0.0, 6.0]]
        );
        for text in ["cells", "chars"] {
            assert_eq!(
                labels(&open(name, &ReadOptions::labelled(text)).unwrap()),
                ["chêne", "pin"]
            );
        }
        refused(open(name, &variables("nothing", "gnd")), "\"fea\" (2x3)");
        refused(open(name, &variables("about", "gnd")), "not a real array");
        refused(open(name, &variables("complex", "gnd")), "not a real array");
    }
}

#[test]
fn a_square_mat_matrix_is_read_as_it_was_for_training() {
    let training = open("v7.mat", &variables("columns", "gnd")).unwrap();
    let square = |options: &ReadOptions| parse(square_mat(), options).unwrap();
    assert_eq!(rows(&square(&plain()))[0], [1.0, 4.0, 7.0]);
    assert_eq!(rows(&square(&like(&training)))[0], [1.0, 2.0, 3.0]);
}

/// A big-endian file with one 3x3 matrix, stored as the bytes 1 to 9.
fn square_mat() -> Vec<u8> {
    let words = [
        14,
        64,
        6,
        8,
        6,
        0,
        5,
        8,
        3,
        3,
        0x1_0001,
        0x7800_0000,
        2,
        9,
        0x0102_0304,
        0x0506_0708,
        0x0900_0000,
        0u32,
    ];
    [&[b' '; 124][..], b"\x01\0MI", words.map(u32::to_be_bytes).as_flattened()].concat()
}

#[test]
fn what_cannot_be_read_says_why() {
    refused(parse("MATLAB 7.3 MAT-file, Platform: GLNXA64", &plain()), "HDF5");
    refused(parse("MATLAB 7.3 MAT-file, Platform: GLNXA64", &plain()), "'-v7'");
    refused(open("v4.mat", &plain()), "MAT v4");
    refused(parse(npy("<f16", "2,", b""), &plain()), "longdouble");
    refused(parse(npy("|O", "2,", b""), &plain()), "pickled");
    refused(parse(npy("<c16", "2,", b""), &plain()), "<c16");
    refused(
        parse(npy("<f4", "1, 1", &f32::INFINITY.to_le_bytes()), &plain()),
        "sample 1, column 1: inf",
    );
    refused(parse(npy("|u1", "0, 3", b""), &plain()), "no samples");
    refused(parse(idx(&[2, 2], &[1, 2, 3]), &plain()), "truncated");
    refused(parse(idx(&[2, 2], &[1, 2, 3, 4, 5]), &plain()), "more data");
    refused(open("c.npy", &required()), "--labels FILE");
    refused(open("absent.npy", &plain()), "absent.npy");
}

#[test]
fn a_logical_sparse_matrix_has_a_byte_for_each_double() {
    let flags_and_shape = [6, 8, 0x205, 2, 5, 8, 2, 2, 0x1_0001, 0x7800_0000];
    let rows_starts_and_values = [5, 8, 1, 0, 5, 12, 0, 1, 2, 0, 0x2_0009, 0x0101_0000u32];
    let words = [&[14, 88][..], &flags_and_shape, &rows_starts_and_values].concat();
    let words = words.into_iter().flat_map(u32::to_be_bytes);
    let file: Vec<u8> = [b' '; 124].into_iter().chain(*b"\x01\0MI").chain(words).collect();
    assert_eq!(rows(&parse(file, &plain()).unwrap()), [[0.0, 1.0], [1.0, 0.0]]);
}

#[test]
fn zeros_after_gzip_are_padding() {
    assert_eq!(
        rows(&parse([gzip(fixture("c.npy")), vec![0; 100_000]].concat(), &plain()).unwrap()),
        X
    );
    refused(parse([&gzip("1,2\n")[..], b"\0\0 and then some text"].concat(), &plain()), "damaged");
}
