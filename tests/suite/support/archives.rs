//! ZIP archives, also ones that no library would write.

use std::io::{Cursor, Write};

use bytes::Bytes;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::skill_md;

pub fn zip<N: AsRef<str>, B: AsRef<[u8]>>(files: impl IntoIterator<Item = (N, B)>) -> Bytes {
    zip_with(CompressionMethod::Stored, files)
}

pub fn zip_with<N: AsRef<str>, B: AsRef<[u8]>>(
    method: CompressionMethod,
    files: impl IntoIterator<Item = (N, B)>,
) -> Bytes {
    let options = SimpleFileOptions::default().compression_method(method);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        match name.as_ref().split_once(" -> ") {
            Some((link, target)) => zip.add_symlink(link, target, options).unwrap(),
            None => {
                zip.start_file(name.as_ref(), options).unwrap();
                zip.write_all(bytes.as_ref()).unwrap();
            }
        }
    }
    zip.finish().unwrap().into_inner().into()
}

pub fn skill_zip(name: &str, body: &str) -> Bytes {
    zip([("SKILL.md", skill_md(name, body))])
}

/// `archive` with every `from` replaced, in headers too.
pub fn patched(archive: &[u8], from: &[u8], to: &[u8]) -> Bytes {
    let mut bytes = archive.to_vec();
    for at in memchr::memmem::find_iter(archive, from) {
        bytes[at..at + to.len()].copy_from_slice(to);
    }
    assert_ne!(bytes, archive);
    bytes.into()
}

/// Bytes that do not compress.
pub fn noise(length: usize) -> Vec<u8> {
    let mut state = 0x2545_f491_4f6c_dd1d_u64;
    let next = || {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        state.to_le_bytes()
    };
    std::iter::repeat_with(next).flatten().take(length).collect()
}
