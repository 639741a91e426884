//! Buffered output to a file or a stream. A file is replaced atomically, so the old contents remain until the new ones
//! are complete.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;

enum OutputSink {
    File(AtomicWriteFile),
    /// Standard output, a pipe or a device, none of which can be replaced atomically.
    Stream(Box<dyn Write + Send>),
}

impl OutputSink {
    fn as_writer(&mut self) -> &mut dyn Write {
        match self {
            Self::File(file) => file,
            Self::Stream(stream) => stream,
        }
    }
}

impl Write for OutputSink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.as_writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.as_writer().flush()
    }
}

/// An output in progress. Dropping it without calling [`OutputFile::finish`] discards the temporary file.
pub struct OutputFile {
    sink: BufWriter<OutputSink>,
    path: PathBuf,
}

impl OutputFile {
    /// Opens `path` for writing; `-` is standard output. Standard output goes through the process's shared handle, so
    /// that a report printed later comes after the data.
    pub fn create(path: &Path) -> Result<Self> {
        let open = || {
            if is_stdout(path) {
                return Ok(OutputSink::Stream(Box::new(io::stdout())));
            }
            let target = resolve_symlinks(path)?;
            Ok(match target.metadata() {
                Err(_) => OutputSink::File(AtomicWriteFile::open(target)?),
                Ok(existing) if existing.is_file() && !is_descriptor(&target) => {
                    ensure!(!existing.permissions().readonly(), "the file is read-only");
                    OutputSink::File(AtomicWriteFile::open(target)?)
                }
                Ok(_) => OutputSink::Stream(Box::new(File::options().append(true).open(target)?)),
            })
        };
        Ok(Self {
            sink: BufWriter::with_capacity(1 << 16, open().with_context(|| format_write_error(path))?),
            path: path.into(),
        })
    }

    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        match self.sink.into_parts().0 {
            OutputSink::File(file) => file.commit().with_context(|| format_write_error(&self.path)),
            OutputSink::Stream(_) => Ok(()),
        }
    }

    fn add_path_to_error(&self, error: io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("{}: {error}", format_write_error(&self.path)))
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.sink.write(bytes).map_err(|error| self.add_path_to_error(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush().map_err(|error| self.add_path_to_error(error))
    }
}

fn is_stdout(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1"].iter().any(|name| path == Path::new(name))
}

/// Whether `path` is an existing file that an [`OutputFile`] would replace, rather than a stream.
pub fn is_regular_file(path: &Path) -> bool {
    !is_stdout(path) && resolve_symlinks(path).is_ok_and(|target| target.is_file() && !is_descriptor(&target))
}

/// Whether `path` refers to a file descriptor that the shell has opened, possibly in append mode.
fn is_descriptor(path: &Path) -> bool {
    path.starts_with("/dev/fd") || path.starts_with("/proc")
}

/// Returns the final target of a symbolic link, even if the target does not exist yet. Replacing the link itself would
/// leave its target out of date.
fn resolve_symlinks(path: &Path) -> Result<PathBuf> {
    const MAX_SYMLINK_DEPTH: usize = 40;
    let next = |path: &PathBuf| Some(path.with_file_name(path.read_link().ok().filter(|_| !is_descriptor(path))?));
    let chain: Vec<_> = std::iter::successors(Some(path.to_owned()), next).take(MAX_SYMLINK_DEPTH).collect();
    ensure!(chain.len() < MAX_SYMLINK_DEPTH, "its links go round in a circle");
    Ok(chain.last().map_or(path, PathBuf::as_path).into())
}

fn format_write_error(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Returns the first of `stem.extension`, `stem-2.extension` and so on that does not exist in `directory`.
pub fn find_unused_name(directory: &Path, stem: &str, extension: &str) -> String {
    let names = (1..)
        .map(|number| if number == 1 { format!("{stem}.{extension}") } else { format!("{stem}-{number}.{extension}") });
    names.into_iter().find(|name| directory.join(name).symlink_metadata().is_err()).expect("the numbers never run out")
}
