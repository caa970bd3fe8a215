use crate::*;
use kdict_io::{ErrorKind, Reader, limits::*};

#[track_caller]
fn too_large(result: Result<Dataset>) {
    let error = result.map(drop).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TooLarge, "{error}");
}

/// A small gzip file that expands to `megabytes` of a repeated pattern.
fn bomb(pattern: &str, megabytes: usize) -> Vec<u8> {
    gzip(pattern.repeat((1 << 20) / pattern.len())).repeat(megabytes)
}

#[test]
fn headers_that_claim_terabytes_are_refused() {
    too_large(parse(npy("<f8", "1000000000, 1000", b""), &plain()));
    too_large(parse(npy("<f8", "2, 4294967296, 4294967296", b""), &plain()));
    too_large(parse(npy("<U9", "1000000000000,", b""), &plain()));
    too_large(parse(idx(&[u32::MAX, 28, 28], b""), &plain()));
    too_large(parse("1 999999999999:1\n", &plain()));
    too_large(parse("1 1000000:1\n".repeat(100), &plain()));
    too_large(parse("P5\n60000 60000\n255\n", &plain()));

    let mut mat = fixture("v6.mat");
    let name = mat.windows(3).position(|bytes| bytes == b"fea").unwrap();
    mat[name - 12..name - 4].copy_from_slice(&[0, 0, 0, 0x10, 0, 0, 0, 0x10]);
    too_large(parse(mat, &plain()));
}

#[test]
fn archives_that_expand_too_far_are_refused() {
    let small = ReadOptions { max_values: Some(1 << 20), ..plain() };
    too_large(parse(bomb("1,2,3\n", 4000), &small));
    too_large(parse(bomb("1", 4000), &plain()));
    too_large(parse(bomb("1,", 4000), &plain()));
    too_large(parse(bomb("       \n", 4000), &plain()));
    too_large(parse(bomb(&format!("{:4000}\n", 1), 4000), &small));
    too_large(parse([gzip(&fixture("v7.mat")[..128]), bomb("\0", 4000)].concat(), &small));
}

#[test]
fn labels_are_limited() {
    let last = ReadOptions::labelled("last");
    too_large(parse(format!("1,{}", "x".repeat(MAX_LABEL_BYTES + 1)), &last));
    too_large(parse(
        (0..=MAX_CLASSES).map(|class| format!("1,{class}\n")).collect::<String>(),
        &last,
    ));
}

#[test]
fn batches_go_on_past_the_limit_on_memory() {
    let options = ReadOptions { max_values: Some(800), ..plain() };
    for bytes in ["1,2\n".repeat(1000).into_bytes(), idx(&[1000, 2], &[1; 2000])] {
        too_large(parse(&bytes, &options));
        let mut reader = Reader::open(Input::bytes("data", bytes), &options).unwrap();
        let batches = std::iter::from_fn(|| reader.next_batch(usize::MAX).unwrap());
        assert_eq!(batches.map(|batch| batch.samples.ncols()).collect::<Vec<_>>(), [100; 10]);
    }
}
