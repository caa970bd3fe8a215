//! A made-up file with the layout of `AR_DAT.mat`.

use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use kernel_core::random::stream;
use rand::RngExt;

pub const HEIGHT: usize = 60;
pub const WIDTH: usize = 43;

const INT8: u32 = 1;
const UINT8: u32 = 2;
const INT32: u32 = 5;
const UINT32: u32 = 6;
const MATRIX: u32 = 14;
const COMPRESSED: u32 = 15;
const STRUCT_CLASS: u32 = 2;
const DOUBLE_CLASS: u32 = 6;

fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn element(kind: u32, content: &[u8]) -> Vec<u8> {
    let mut bytes = [&words(&[kind, content.len() as u32]), content].concat();
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    bytes
}

fn variable(name: &str, class: u32, shape: [usize; 2], content: Vec<u8>) -> Vec<u8> {
    let flags = element(UINT32, &words(&[class, 0]));
    let shape = element(INT32, &words(&shape.map(|side| side as u32)));
    let matrix = element(MATRIX, &[flags, shape, element(INT8, name.as_bytes()), content].concat());
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(&matrix).unwrap();
    let packed = encoder.finish().unwrap();
    [words(&[COMPRESSED, packed.len() as u32]), packed].concat()
}

/// A person's own pattern under noise, stored by columns. The top row is white, and the next ten
/// are brighter for men.
fn image(person: u8, shot: u64) -> Vec<u8> {
    let (mut own, mut noise) = (stream(person.into(), 0), stream(person.into(), shot + 1));
    let pixel = |at: usize| match at % HEIGHT {
        0 => 255,
        row => {
            let band = if row <= 10 && person <= 50 { 100 } else { 0 };
            band + own.random_range(0..100) + noise.random_range(0..30)
        }
    };
    (0..HEIGHT * WIDTH).map(pixel).collect()
}

/// The file for so many `people`, with so many `shots` in a sitting. As in most real copies,
/// person 77 lacks one in the second, and there is a struct to pass over.
pub fn ar(people: u8, shots: u64) -> Vec<u8> {
    let mut file = format!("{:124}", "MATLAB 5.0 MAT-file").into_bytes();
    file.extend(b"\x00\x01IM");
    let no_fields = [element(INT32, &words(&[32])), element(INT8, &[])].concat();
    file.extend(variable("par", STRUCT_CLASS, [1, 1], no_fields));
    let names = [("NewTrain_DAT", "trainlabels"), ("NewTest_DAT", "testlabels")];
    for (first, (images, labels)) in [0, shots].into_iter().zip(names) {
        let all =
            (1..=people).flat_map(|person| (first..first + shots).map(move |it| (person, it)));
        let taken: Vec<_> = all.filter(|&it| it != (77, shots)).collect();
        let pixels: Vec<u8> =
            taken.iter().flat_map(|&(person, shot)| image(person, shot)).collect();
        let people: Vec<u8> = taken.iter().map(|it| it.0).collect();
        let shape = [HEIGHT * WIDTH, taken.len()];
        file.extend(variable(images, DOUBLE_CLASS, shape, element(UINT8, &pixels)));
        file.extend(variable(labels, DOUBLE_CLASS, [1, taken.len()], element(UINT8, &people)));
    }
    file
}
