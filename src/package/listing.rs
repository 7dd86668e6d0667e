//! The entries of a package and the way to their bytes, the same for folders and archives.

use std::io::{self, Cursor, Read};
use std::path::PathBuf;

use bytes::Bytes;
use zip::ZipArchive;

use super::text_file::{SCRIPTS, has_ending};
use crate::model::Finding;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    File,
    Folder,
    Link,
}

#[derive(Clone, Debug)]
pub(super) enum Origin {
    /// An index into the listing's archive.
    Archive(usize),
    Disk(PathBuf),
    Memory(Bytes),
}

/// A file of a package.
#[derive(Clone, Debug, PartialEq)]
pub struct FileInfo {
    pub path: String,
    pub size: u64,
    pub executable: bool,
}

impl FileInfo {
    pub fn is_script(&self) -> bool {
        self.executable || has_ending(&self.path, &SCRIPTS)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub info: FileInfo,
    pub kind: Kind,
    pub origin: Origin,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Source(pub Option<ZipArchive<Cursor<Bytes>>>);

impl Source {
    pub fn open<'a>(&'a mut self, entry: &'a Entry) -> io::Result<Box<dyn Read + 'a>> {
        Ok(match (&entry.origin, &mut self.0) {
            (Origin::Archive(index), Some(archive)) => Box::new(archive.by_index(*index)?),
            (Origin::Archive(_), None) => return Err(io::ErrorKind::NotFound.into()),
            (Origin::Disk(path), _) => Box::new(std::fs::File::open(path)?),
            (Origin::Memory(bytes), _) => Box::new(&bytes[..]),
        })
    }

    /// The first `limit` bytes of an entry.
    pub fn read(&mut self, entry: &Entry, limit: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(entry.info.size.min(limit).min(1 << 16) as usize + 1);
        self.open(entry)?.take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// The hash and the true length of the first `limit` bytes of an entry.
    /// They also go to `also`.
    pub fn hash(
        &mut self,
        entry: &Entry,
        limit: u64,
        also: impl io::Write,
    ) -> io::Result<(FileHash, u64)> {
        let mut hasher = Hasher(sha2::Sha256::default(), also);
        let length = self.copy(entry, limit, &mut hasher)?;
        Ok((sha2::Digest::finalize(hasher.0).into(), length))
    }

    /// Writes the first `limit` bytes of an entry, and says how many there were.
    pub fn copy(&mut self, entry: &Entry, limit: u64, to: &mut impl io::Write) -> io::Result<u64> {
        if let Origin::Memory(bytes) = &entry.origin {
            let bytes = &bytes[..bytes.len().min(limit.try_into().unwrap_or(usize::MAX))];
            return to.write_all(bytes).map(|()| bytes.len() as u64);
        }
        // Most files are then read in one call.
        let room = entry.info.size.clamp(8 << 10, 256 << 10) as usize;
        io::copy(&mut io::BufReader::with_capacity(room, self.open(entry)?.take(limit)), to)
    }
}

pub(super) type FileHash = [u8; 32];

struct Hasher<W>(sha2::Sha256, W);

impl<W: io::Write> io::Write for Hasher<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        sha2::Digest::update(&mut self.0, bytes);
        self.1.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Debug, Default)]
pub(super) struct Listing {
    pub entries: Vec<Entry>,
    pub source: Source,
    /// The archive as it came, if the package came as one.
    pub received: Option<Bytes>,
    /// What some readers of that archive would get wrong, each as a note.
    pub oddities: Vec<Finding>,
    /// The name of the folder that holds SKILL.md, where that is meant to be the skill's name.
    pub folder_name: Option<String>,
}
