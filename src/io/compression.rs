//! gzip and bzip2, in both directions.

use std::io::{self, BufRead, BufReader, Read, Write};

#[cfg(feature = "archives")]
use bzip2::{bufread::BzDecoder, write::BzEncoder};
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;

use super::unpack::Bytes;
use crate::base::Result;

const BUFFER_BYTES: usize = 64 << 10;

/// Tapes and some copying tools fill a file's last block with zeros. No block is this long.
const MOST_PADDING: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Compression {
    Gzip,
    Bzip2,
}

impl Compression {
    pub fn of_content(start: &[u8]) -> Option<Self> {
        match start {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [b'B', b'Z', b'h', ..] => Some(Self::Bzip2),
            _ => None,
        }
    }

    pub fn decoder(self, bytes: Bytes<'_>) -> io::Result<Bytes<'_>> {
        let bytes = BufReader::with_capacity(BUFFER_BYTES, bytes);
        match self {
            Self::Gzip => Ok(Streams::boxed("gzip", GzDecoder::new, GzDecoder::into_inner, bytes)),
            #[cfg(feature = "archives")]
            Self::Bzip2 => {
                Ok(Streams::boxed("bzip2", BzDecoder::new, BzDecoder::into_inner, bytes))
            }
            #[cfg(not(feature = "archives"))]
            Self::Bzip2 => Err(super::unpack::needs_feature("bzip2")),
        }
    }

    /// Compresses what `write` writes.
    pub fn encode(
        self,
        out: &mut dyn Write,
        write: &mut dyn FnMut(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        match self {
            Self::Gzip => {
                let mut encoder = GzEncoder::new(out, flate2::Compression::new(2));
                write(&mut encoder).and_then(|()| Ok(encoder.try_finish()?))
            }
            #[cfg(not(feature = "archives"))]
            Self::Bzip2 => Err(super::unpack::needs_feature("bzip2").into()),
            #[cfg(feature = "archives")]
            Self::Bzip2 => {
                let mut encoder = BzEncoder::new(out, bzip2::Compression::default());
                write(&mut encoder).and_then(|()| Ok(encoder.try_finish()?))
            }
        }
    }
}

type Buffered<'a> = BufReader<Bytes<'a>>;

/// A file's compressed streams, one after another. Zeros may follow each.
struct Streams<'a, Decoder> {
    name: &'static str,
    /// `None` after the last.
    current: Option<Decoder>,
    start: fn(Buffered<'a>) -> Decoder,
    finish: fn(Decoder) -> Buffered<'a>,
}

impl<'a, Decoder: Read + Send + 'a> Streams<'a, Decoder> {
    fn boxed(
        name: &'static str,
        start: fn(Buffered<'a>) -> Decoder,
        finish: fn(Decoder) -> Buffered<'a>,
        bytes: Buffered<'a>,
    ) -> Bytes<'a> {
        Box::new(Self { name, current: Some(start(bytes)), start, finish })
    }

    fn read_on(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.current {
            let count = decoder.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let mut rest = (self.finish)(self.current.take().expect("it was just read from"));
            self.current = skip_padding(&mut rest)?.then(|| (self.start)(rest));
        }
        Ok(0)
    }
}

impl<'a, Decoder: Read + Send + 'a> Read for Streams<'a, Decoder> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_on(buffer).map_err(|error| {
            let reason = format!("the {} data is damaged or cut short: {error}", self.name);
            io::Error::new(error.kind(), reason)
        })
    }
}

/// Returns whether anything follows.
fn skip_padding(bytes: &mut impl BufRead) -> io::Result<bool> {
    let mut skipped = 0;
    loop {
        let next = bytes.fill_buf()?;
        let zeros = next.iter().take_while(|&&byte| byte == 0).count();
        if zeros == 0 || skipped > MOST_PADDING {
            return Ok(!next.is_empty());
        }
        bytes.consume(zeros);
        skipped += zeros;
    }
}
