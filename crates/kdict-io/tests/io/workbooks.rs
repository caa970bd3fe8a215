use crate::*;
use kdict_io::ErrorKind;
use std::io::{Cursor, Read};

/// The first sheet of the fixtures, as a spreadsheet would export it.
const EXPORT: &str = "size,soil,planted,at,staked,label
1.5,\"red \"\"clay\"\"\",2024-01-31,14:30,True,1
,sand,2024-02-01 08:15:30,02:05:09,False,2
-3,sand,,,True,1
#DIV/0!,,1999-12-31,00:00,False,2
";
const XLSX_SHEET: &str = "xl/worksheets/sheet2.xml";

/// A zip archive with each part passed through `change`.
pub fn repacked(archive: &[u8], mut change: impl FnMut(&str, Vec<u8>) -> Vec<u8>) -> Vec<u8> {
    let mut old = zip::ZipArchive::new(Cursor::new(archive)).unwrap();
    let mut new = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..old.len() {
        let (mut part, mut bytes) = (old.by_index(index).unwrap(), Vec::new());
        part.read_to_end(&mut bytes).unwrap();
        let name = String::from_utf8_lossy(part.name_raw()).into_owned();
        new.start_file(&name, zip::write::SimpleFileOptions::default().compression_level(Some(1)))
            .unwrap();
        new.write_all(&change(&name, bytes)).unwrap();
    }
    new.finish().unwrap().into_inner()
}

fn inserted(file: &str, part: &str, before: &str, xml: &str) -> Vec<u8> {
    repacked(&fixture(file), |name, bytes| match name == part {
        true => {
            let text = String::from_utf8(bytes).unwrap();
            assert!(text.contains(before));
            text.replacen(before, &format!("{xml}{before}"), 1).into()
        }
        false => bytes,
    })
}

#[test]
fn a_sheet_reads_as_its_export_does() {
    let export = parse(EXPORT, &required()).unwrap();
    for name in ["trees.xlsx", "trees.xls", "trees.ods"] {
        for file in [fixture(name), gzip(fixture(name))] {
            let data = parse(file, &required()).unwrap();
            assert_eq!(content(&data), content(&export), "{name}");
            assert_eq!(data.report.header_line, Some(3));
            assert!(data.report.notes()[0].starts_with("read the sheet \"Trees\""), "{name}");
        }
        assert_eq!(content(&parse(fixture(name), &like(&export)).unwrap()), content(&export));
    }
}

#[test]
fn another_sheet_is_named_and_faults_name_its_cells() {
    let sheet = |name: &str| ReadOptions { sheet: Some(name.into()), ..plain() };
    for file in ["trees.xlsx", "trees.xls", "trees.ods"].map(fixture) {
        for name in ["stray", "3"] {
            refused(parse(&file, &sheet(name)), "line 4, column 6 (\"b\"): \"12x\"");
        }
        refused(
            parse(&file, &sheet("other")),
            "no sheet \"other\". The workbook has \"Hidden\", \"Trees\"",
        );
    }
    refused(parse("1,2", &sheet("1")), "--sheet has no effect on a table");
}

#[test]
fn a_small_workbook_that_expands_hugely_is_refused() {
    let ods = |rows: &str| inserted("trees.ods", "content.xml", "</table:table>", rows);
    let repeated = |rows: usize, columns: usize, text: &str| {
        format!(
            r#"<table:table-row table:number-rows-repeated="{rows}"><table:table-cell table:number-columns-repeated="{columns}" office:value-type="string"><text:p>{text}</text:p></table:table-cell></table:table-row>"#
        )
    };
    let gap = r#"<table:table-row table:number-rows-repeated="1000000"><table:table-cell/></table:table-row>"#;
    let far_cell = r#"<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>"#;
    // The last cell's row and column in a record of numbers.
    let mut xls = fixture("trees.xls");
    let record = xls.windows(4).rposition(|bytes| bytes == [0x7e, 2, 10, 0]).unwrap();
    xls[record + 4..record + 8].copy_from_slice(&[0xff, 0xff, 0xff, 0]);
    let small = Some(1 << 20);
    for (file, max_values) in [
        (inserted("trees.xlsx", XLSX_SHEET, "</sheetData>", far_cell), None),
        (inserted("trees.xlsx", XLSX_SHEET, "</sheetData>", &" ".repeat(20 << 20)), small),
        (inserted("trees.xlsx", "xl/styles.xml", "</cellXfs>", &"<xf/>".repeat(2 << 20)), None),
        (ods(&repeated(1_000_000, 90, "1")), None),
        (ods(&repeated(1000, 100, &"x".repeat(30_000))), None),
        (ods(&repeated(1000, 100, r#"<text:s text:c="30000"/>"#)), None),
        (ods(&(gap.to_owned() + &repeated(1, 90, "1"))), None),
        (xls, None),
    ] {
        let error = parse(file, &ReadOptions { max_values, ..plain() }).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::TooLarge, "{error}");
    }
    // What a sheet claims or formats beyond its cells costs nothing.
    let claim =
        inserted("trees.xlsx", XLSX_SHEET, "<dimension", r#"<dimension ref="A1:XFD1048576"/>"#);
    assert_eq!([claim, ods(gap)].map(|file| rows(&parse(file, &plain()).unwrap()).len()), [4, 4]);
}
