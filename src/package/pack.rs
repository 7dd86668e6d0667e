//! A validated package, and the repeatable archive that is made from it.

use std::io::{self, Cursor, Read, Write};

use bytes::Bytes;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

use super::limits::{self, Limits};
use super::listing::{Entry, FileInfo, Kind, Listing, Origin, Source};
use super::skill_md::{SKILL_MD, unify_line_ends};
use super::{archive, folder};
use crate::model::{Digest, Error, Finding, FrontMatter, Result};

/// A flush costs the compressor at least 10 bytes, so one this often keeps the ratio under 100.
const FLUSH_INTERVAL: u64 = 768;

/// A package with no errors. Only the validator makes one.
#[derive(Clone, Debug)]
pub struct Package {
    front_matter: FrontMatter,
    digest: Digest,
    pub(super) entries: Vec<Entry>,
    pub(super) source: Source,
    archive: Option<Bytes>,
}

impl Package {
    /// Packs at once only if that is the way to learn whether the archive fits.
    pub(super) fn new(
        front_matter: FrontMatter,
        digest: Digest,
        listing: Listing,
        limits: Limits,
    ) -> Result<Self, Finding> {
        let Listing { entries, source, received, .. } = listing;
        let mut package = Self { front_matter, digest, entries, source, archive: received };
        let at_worst = |Entry { info, .. }: &Entry| {
            info.size + info.size / 7 + 2 * info.path.len() as u64 + 256
        };
        let mut bound: u64 = package.entries.iter().map(at_worst).sum();
        // Each file is compressed by itself, so packing the largest few often shows that all will fit.
        let mut largest: Vec<&Entry> = Vec::new();
        if package.archive.is_none() && bound < 2 * limits.archive {
            largest.extend(&package.entries);
        }
        largest.sort_by_key(|entry| std::cmp::Reverse(entry.info.size));
        for entry in largest.into_iter().take(8) {
            if bound > limits.archive {
                let (_, length) =
                    write(std::slice::from_ref(entry), &mut package.source.clone(), None, 0)
                        .map_err(folder::unreadable)?;
                // Keeping within the ratio may cost a little more.
                bound -= at_worst(entry).saturating_sub(length + entry.info.size / 8);
            }
        }
        if package.archive.is_none() && bound > limits.archive {
            let (bytes, length) = package.pack(limits.archive).map_err(folder::unreadable)?;
            archive::check_size(length, limits)?;
            package.archive = Some(bytes);
        }
        Ok(package)
    }

    pub fn front_matter(&self) -> &FrontMatter {
        &self.front_matter
    }

    /// One hash over the sorted paths, executable bits and bytes.
    pub fn content_digest(&self) -> &Digest {
        &self.digest
    }

    /// The archive as it came if that needed no repair, and otherwise a fresh one.
    pub fn archive(&self) -> Result<Bytes> {
        match &self.archive {
            Some(bytes) => Ok(bytes.clone()),
            None => match self.pack(u64::MAX) {
                Ok((bytes, _)) => Ok(bytes),
                Err(cause) => Err(Error::unable("pack the skill", cause)),
            },
        }
    }

    /// Writes the files into `folder`, which must not exist.
    pub fn unpack(&self, folder: &std::path::Path) -> io::Result<()> {
        let mut source = self.source.clone();
        std::fs::create_dir(folder)?;
        let mut made = folder.to_owned();
        for entry in &self.entries {
            let path = folder.join(&entry.info.path);
            if let Some(parent) = path.parent().filter(|it| !made.starts_with(it)) {
                std::fs::create_dir_all(parent)?;
                made = parent.to_owned();
            }
            let mut options = std::fs::File::options();
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(
                &mut options,
                if entry.info.executable { 0o755 } else { 0o644 },
            );
            let mut file = options.write(true).create_new(true).open(path)?;
            match &entry.origin {
                Origin::Memory(bytes) => file.write_all(bytes)?,
                _ => {
                    let mut file = io::BufWriter::with_capacity(1 << 16, file);
                    io::copy(&mut source.open(entry)?, &mut file).and_then(|_| file.flush())?
                }
            }
        }
        Ok(())
    }

    pub fn skill_md(&self) -> Result<String> {
        let entry = self.entries.iter().find(|it| it.info.path == SKILL_MD);
        let bytes =
            entry.map(|it| self.source.clone().read(it, limits::SKILL_MD_BYTES)).transpose();
        let bytes = bytes.map_err(|cause| Error::unable(format!("read {SKILL_MD}"), cause))?;
        Ok(unify_line_ends(&String::from_utf8_lossy(&bytes.unwrap_or_default())).into_owned())
    }

    /// Packs now, so that what is uploaded later is what was reviewed, whatever the disk then has.
    pub fn seal(&mut self) -> Result<Bytes> {
        Ok(self.archive.insert(self.archive()?).clone())
    }

    fn pack(&self, keep: u64) -> io::Result<(Bytes, u64)> {
        pack(&self.entries, &self.source, keep)
    }
}

/// As [`write`], but never past the limit on the ratio.
pub(super) fn pack(entries: &[Entry], source: &Source, keep: u64) -> io::Result<(Bytes, u64)> {
    let mut source = source.clone();
    let unpacked = entries.iter().map(|entry| entry.info.size).sum();
    match write(entries, &mut source, None, keep)? {
        (_, length) if archive::over_ratio(unpacked, length).is_some() => {
            write(entries, &mut source, Some(FLUSH_INTERVAL), keep)
        }
        packed => Ok(packed),
    }
}

/// An archive of files that are in memory, to hand to the validator.
pub fn zip_of(files: impl IntoIterator<Item = (String, Bytes)>) -> Result<Bytes> {
    let entry = |(path, bytes): (String, Bytes)| Entry {
        info: FileInfo { path, size: bytes.len() as u64, executable: false },
        kind: Kind::File,
        origin: Origin::Memory(bytes),
    };
    let mut entries: Vec<Entry> = files.into_iter().map(entry).collect();
    entries.sort_by(|a, b| a.info.path.cmp(&b.info.path));
    let packed = write(&entries, &mut Source::default(), None, u64::MAX);
    packed.map(|(bytes, _)| bytes).map_err(|cause| Error::unable("pack the skill", cause))
}

/// The archive and its length. Of one longer than `keep`, only the length is right.
fn write(
    entries: &[Entry],
    source: &mut Source,
    flush_interval: Option<u64>,
    keep: u64,
) -> io::Result<(Bytes, u64)> {
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Deflated)
        // On skills, the usual level is much slower and hardly smaller.
        .compression_level(Some(3))
        .last_modified_time(DateTime::default())
        .system(System::Unix);
    let mut zip = ZipWriter::new(Bounded { kept: Cursor::default(), keep, length: 0 });
    for entry in entries {
        let mode = if entry.info.executable { 0o755 } else { 0o644 };
        zip.start_file(&entry.info.path, options.unix_permissions(mode))?;
        let mut reader = source.open(entry)?.take(entry.info.size);
        match flush_interval {
            None => drop(io::copy(&mut reader, &mut zip)?),
            Some(interval) => {
                let mut reader = io::BufReader::new(reader);
                while io::copy(&mut reader.by_ref().take(interval), &mut zip)? > 0 {
                    zip.flush()?;
                }
            }
        }
    }
    let Bounded { kept, length, .. } = zip.finish()?;
    Ok((kept.into_inner().into(), length))
}

/// Measures an archive of any size, holding no more of it than could be accepted.
struct Bounded {
    kept: Cursor<Vec<u8>>,
    keep: u64,
    length: u64,
}

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let end = self.kept.position() + bytes.len() as u64;
        if end <= self.keep {
            self.kept.write_all(bytes)?;
        }
        self.kept.set_position(end);
        self.length = self.length.max(end);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl io::Seek for Bounded {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.kept.seek(match to {
            io::SeekFrom::End(back) => io::SeekFrom::Start(self.length.saturating_add_signed(back)),
            other => other,
        })
    }
}
