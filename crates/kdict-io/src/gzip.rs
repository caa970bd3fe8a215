//! Gzip with any number of members, and the zeros that tapes and some tools pad it with.

use flate2::bufread::GzDecoder;
use std::io::{self, BufRead, BufReader, Read};

/// The present member, unless the input has ended.
pub(crate) struct Gzip<R>(Option<GzDecoder<BufReader<R>>>);

impl<R: Read> Gzip<R> {
    pub fn new(stream: R) -> Self {
        Self(Some(GzDecoder::new(BufReader::with_capacity(1 << 16, stream))))
    }
}

impl<R: Read> Read for Gzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let rest = member.get_mut();
            while let zeros @ 1.. = rest.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
                rest.consume(zeros);
            }
            let has_more = !rest.fill_buf()?.is_empty();
            self.0 =
                self.0.take().filter(|_| has_more).map(|ended| GzDecoder::new(ended.into_inner()));
        }
        Ok(0)
    }
}
