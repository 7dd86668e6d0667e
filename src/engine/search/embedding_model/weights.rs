//! A safetensors file of bfloat16 weights, read a piece at a time.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use serde::Deserialize;

const NUMBER_BYTES: usize = 2;

#[derive(Deserialize)]
struct Tensor {
    #[serde(default)]
    data_offsets: [usize; 2],
}

pub struct Weights {
    file: Mutex<File>,
    /// Where the data starts.
    start: usize,
    tensors: HashMap<String, Tensor>,
}

impl Weights {
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let mut length = [0; 8];
        file.read_exact(&mut length)?;
        let mut header = Vec::new();
        (&file).take(u64::from_le_bytes(length).min(1 << 20)).read_to_end(&mut header)?;
        let tensors = serde_json::from_slice(&header)?;
        Ok(Self { file: Mutex::new(file), start: length.len() + header.len(), tensors })
    }

    /// Some of a tensor's numbers, counted row after row.
    pub fn read(&self, name: &str, numbers: Range<usize>) -> io::Result<Vec<f32>> {
        let tensor = self.tensors.get(name).map(|it| it.data_offsets);
        let [from, _] = tensor
            .filter(|[from, to]| from + numbers.end * NUMBER_BYTES <= *to)
            .ok_or_else(|| io::Error::other(format!("it lacks {name}")))?;
        let mut bytes = vec![0; numbers.len() * NUMBER_BYTES];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start((self.start + from + numbers.start * NUMBER_BYTES) as u64))?;
        file.read_exact(&mut bytes)?;
        drop(file);
        // A bfloat16 is the upper half of an `f32`.
        let widen = |half: &[u8; 2]| f32::from_bits(u32::from(u16::from_le_bytes(*half)) << 16);
        Ok(bytes.as_chunks().0.iter().map(widen).collect())
    }
}
