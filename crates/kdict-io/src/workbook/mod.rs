//! Excel and OpenDocument workbooks. A sheet is rewritten as tab-separated text with a line for each
//! of its rows, so that the rules for tables are the rules for sheets.

mod size;

use crate::error::{Result, bail, listed, quoted};
use crate::input::{Content, Seekable, Workbook};
use crate::limits::Budget;
use calamine::{
    Data, ExcelDateTime, Ods, Reader, SheetType, SheetVisible, Xls, XlsError, XlsOptions, Xlsx,
};
use size::damaged;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// An `.xls` cell is held twice, each time in the memory of four values.
const XLS_CELL_VALUES: usize = 8;

/// One sheet of a workbook.
pub(crate) struct Sheet {
    pub text: Vec<u8>,
    /// Which sheet it is, if there was a choice and the user made none.
    pub remark: Option<String>,
}

/// Reads the sheet with this name or number, or else the first that is not hidden.
pub(crate) fn read(
    content: Content,
    kind: Workbook,
    wanted: Option<&str>,
    budget: Budget,
) -> Result<Sheet> {
    let mut file = content.seekable(budget)?;
    budget.check_held(file.seek(std::io::SeekFrom::End(0))? as usize)?;
    if kind != Workbook::Xls {
        size::check_zip(&mut *file, budget)?;
    }
    file.rewind()?;
    let mut grid = Grid::new(budget);
    // A damaged file can make `calamine` panic.
    let remark = catch_unwind(AssertUnwindSafe(|| load(file, kind, wanted, &mut grid)));
    let remark = remark.unwrap_or_else(|_| Err(damaged("it cannot be parsed")))?;
    Ok(Sheet { text: grid.finish()?, remark })
}

fn load(
    file: Box<dyn Seekable>,
    kind: Workbook,
    wanted: Option<&str>,
    grid: &mut Grid,
) -> Result<Option<String>> {
    let (range, remark) = match kind {
        Workbook::Xlsx => {
            let mut book = Xlsx::new(file).map_err(damaged)?;
            let (name, remark) = choose(book.sheets_metadata(), wanted)?;
            let mut cells = book.worksheet_cells_reader(&name).map_err(damaged)?;
            while let Some(cell) = cells.next_cell().map_err(damaged)? {
                let (row, column) = cell.get_position();
                grid.put(row as usize, column as usize, &cell.get_value().clone().into())?;
            }
            return Ok(remark);
        }
        Workbook::Xls => {
            let mut options = XlsOptions::default();
            options.max_cells = grid.budget.values / XLS_CELL_VALUES;
            let mut book = Xls::new_with_options(file, options).map_err(|error| match error {
                XlsError::CellLimitExceeded { requested, .. } => {
                    grid.budget.exceeded(format!("{requested} cells of a workbook are"))
                }
                other => {
                    damaged(format!("{other}; or it has a password, or is another Office file"))
                }
            })?;
            let (name, remark) = choose(book.sheets_metadata(), wanted)?;
            (book.worksheet_range(&name).map_err(damaged)?, remark)
        }
        Workbook::Ods => {
            let mut book = Ods::new(file).map_err(damaged)?;
            let (name, remark) = choose(book.sheets_metadata(), wanted)?;
            (book.worksheet_range(&name).map_err(damaged)?, remark)
        }
    };
    let (top, left) = range.start().unwrap_or_default();
    for (row, column, value) in range.used_cells() {
        grid.put(top as usize + row, left as usize + column, value)?;
    }
    Ok(remark)
}

/// A sheet's name, and a remark if others are passed over unasked.
fn choose(sheets: &[calamine::Sheet], wanted: Option<&str>) -> Result<(String, Option<String>)> {
    let names = || listed(sheets.iter().map(|sheet| quoted(&sheet.name)));
    let found = match wanted {
        Some(wanted) => {
            (sheets.iter().find(|sheet| sheet.name.to_lowercase() == wanted.to_lowercase()))
                .or_else(|| sheets.get(wanted.parse::<usize>().ok()?.checked_sub(1)?))
        }
        None => sheets.iter().find(|sheet| {
            sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible
        }),
    };
    let Some(sheet) = found else {
        let sheet = wanted.map_or("with cells that is not hidden".to_owned(), quoted);
        bail!(Options, "--sheet: there is no sheet {sheet}. The workbook has {}", names());
    };
    let remark = (wanted.is_none() && sheets.len() > 1).then(|| {
        format!("read the sheet {} of {}; --sheet names another", quoted(&sheet.name), names())
    });
    Ok((sheet.name.clone(), remark))
}

/// A sheet's text, from its cells in order.
struct Grid {
    text: Vec<u8>,
    /// The row and column that the text has reached.
    at: (usize, usize),
    width: usize,
    budget: Budget,
}

impl Grid {
    fn new(budget: Budget) -> Self {
        Self { text: Vec::new(), at: (0, 0), width: 0, budget }
    }

    fn put(&mut self, row: usize, column: usize, value: &Data) -> Result<()> {
        let cell = cell_text(value);
        if cell.is_empty() {
            return Ok(());
        }
        if (row, column) <= self.at && !self.text.is_empty() {
            return Err(damaged("its cells are out of order"));
        }
        self.width = self.width.max(column + 1);
        self.budget.check(row + 1, self.width)?;
        self.text.extend(std::iter::repeat_n(b'\n', row - self.at.0));
        let reached = if row == self.at.0 { self.at.1 } else { 0 };
        self.text.extend(std::iter::repeat_n(b'\t', column - reached));
        self.text.extend(cell.as_bytes());
        self.at = (row, column);
        self.budget.check_held(self.text.len())
    }

    /// Gives every row the same number of cells.
    fn finish(self) -> Result<Vec<u8>> {
        let mut padded = Vec::new();
        for line in self.text.split(|&byte| byte == b'\n') {
            let tabs = self.width.saturating_sub(memchr::memchr_iter(b'\t', line).count() + 1);
            // In a sheet of one column, this keeps an empty row from being a blank line.
            let line = if line.is_empty() && tabs == 0 { b"\"\"" } else { line };
            let row = crate::memory::grow(&mut padded, line.len() + tabs + 1)?;
            row[..line.len()].copy_from_slice(line);
            row[line.len()..].fill(b'\t');
            row[line.len() + tabs] = b'\n';
        }
        Ok(padded)
    }
}

fn cell_text(value: &Data) -> String {
    match value {
        Data::String(text) => {
            let text = text.replace(['\t', '\r', '\n', '\0'], " ");
            if text.contains('"') { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
        }
        Data::Bool(value) => if *value { "TRUE" } else { "FALSE" }.to_owned(),
        Data::DateTime(date) => date_text(date),
        // OpenDocument writes a time like PT14H30M00S.
        Data::DurationIso(time) => time.replace(['H', 'M'], ":").replace(['P', 'T', 'S'], ""),
        Data::Error(_) => "#N/A".to_owned(),
        other => other.to_string(),
    }
}

fn date_text(date: &ExcelDateTime) -> String {
    let clock = |milliseconds: u64| {
        let (minutes, seconds) = (milliseconds / 60_000, (milliseconds % 60_000) as f64 / 1000.0);
        format!(
            "{:02}:{:02}:{}{seconds}",
            minutes / 60,
            minutes % 60,
            if seconds < 10.0 { "0" } else { "" }
        )
    };
    if date.as_f64() < 0.0 {
        return format!("{} days", date.as_f64());
    }
    if date.is_duration() || date.as_f64() < 1.0 {
        return clock((date.as_f64() * 86_400_000.0).round() as u64);
    }
    let (year, month, day, hours, minutes, seconds, milliseconds) = date.to_ymd_hms_milli();
    let seconds = (u64::from(hours) * 60 + u64::from(minutes)) * 60 + u64::from(seconds);
    match seconds * 1000 + u64::from(milliseconds) {
        0 => format!("{year:04}-{month:02}-{day:02}"),
        time => format!("{year:04}-{month:02}-{day:02} {}", clock(time)),
    }
}
