//! The number types of results.

/// A type that results are written in: `f32` or `f64`.
pub trait Real: ryu::Float + PartialEq + Default {
    /// NumPy's name for the type.
    const DTYPE: &str;

    /// Writes the value's little-endian bytes.
    ///
    /// # Errors
    /// If the writer fails.
    fn write_to(self, writer: &mut impl std::io::Write) -> std::io::Result<()>;
}

impl Real for f32 {
    const DTYPE: &str = "<f4";

    fn write_to(self, writer: &mut impl std::io::Write) -> std::io::Result<()> {
        writer.write_all(&self.to_le_bytes())
    }
}

impl Real for f64 {
    const DTYPE: &str = "<f8";

    fn write_to(self, writer: &mut impl std::io::Write) -> std::io::Result<()> {
        writer.write_all(&self.to_le_bytes())
    }
}
