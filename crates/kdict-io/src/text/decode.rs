//! From bytes to UTF-8.

use crate::error::{Result, error, quoted};
use crate::input::Stream;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

/// Text as UTF-8, from the encoding that its byte-order mark or else the user names.
pub(super) fn decoded(stream: Stream, encoding: Option<&str>) -> Result<Stream> {
    let named = |name: &str| {
        Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| {
            let name = quoted(name);
            error!(Options, "--encoding {name} is not known; some names are windows-1252, latin1, shift_jis, gbk and utf-16le")
        })
    };
    // UTF-8 is passed through, so that a byte which is not UTF-8 is reported and not replaced.
    let encoding = encoding.map(named).transpose()?.filter(|&named| named != encoding_rs::UTF_8);
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
    Ok(Box::new(decoder.build(stream)))
}
