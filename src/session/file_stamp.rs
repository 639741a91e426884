//! Identifies the content of a file, so that a change by another program can be detected. A modification time would
//! miss a quick edit, and would report a file that was only touched.

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use crate::files::is_regular_file;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FileContent {
    /// Writing to the path would replace nothing: it does not exist, or it is a stream.
    #[default]
    Absent,
    Unreadable,
    Hash(u64),
}

impl FileContent {
    pub fn read(path: &Path) -> Self {
        if !is_regular_file(path) {
            return Self::Absent;
        }
        let mut writer = HashingWriter::new(io::sink());
        let copied =
            File::open(path).and_then(|file| io::copy(&mut BufReader::with_capacity(1 << 16, file), &mut writer));
        copied.map_or(Self::Unreadable, |_| writer.into_content())
    }
}

/// A path, and its content at the time when it was read or written.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FileStamp {
    pub path: PathBuf,
    pub content: FileContent,
}

impl FileStamp {
    /// Call this before parsing the file. A change between the two is then reported at the next save, not missed.
    pub fn read(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self { content: FileContent::read(&path), path }
    }
}

/// Hashes the bytes that it passes on to `inner`.
pub struct HashingWriter<W> {
    inner: W,
    hasher: Xxh3Default,
}

impl<W> HashingWriter<W> {
    pub fn new(inner: W) -> Self {
        Self { inner, hasher: Xxh3Default::new() }
    }

    pub fn into_content(self) -> FileContent {
        FileContent::Hash(self.hasher.digest())
    }
}

impl<W: Write> Write for HashingWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let byte_count = self.inner.write(bytes)?;
        self.hasher.update(&bytes[..byte_count]);
        Ok(byte_count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
