//! The model that turns a text into its meaning: all-MiniLM-L6-v2, on rten.

use std::path::Path;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, LazyLock};

use rten::{RunOptions, ThreadPool, Value};
use rten_text::tokenizer::{EncodeOptions, Tokenizer};

use crate::model::{Code, Digest, Error, Result};

pub const REPOSITORY: &str = "Xenova/all-MiniLM-L6-v2";
pub const COMMIT: &str = "751bff37182d3f1213fa05d7196b954e230abad9";
const DIMENSIONS: usize = 384;
const MAX_TOKENS: usize = 256;

pub struct ModelFile {
    /// In the repository. It is installed under its last segment.
    pub path: &'static str,
    pub bytes: u64,
    sha256: &'static str,
}

pub const FILES: [ModelFile; 2] = [
    ModelFile {
        path: "tokenizer.json",
        bytes: 711_661,
        sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    },
    ModelFile {
        path: "onnx/model_quantized.onnx",
        bytes: 22_972_370,
        sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    },
];

impl ModelFile {
    pub fn name(&self) -> &'static str {
        self.path.rsplit('/').next().unwrap_or(self.path)
    }

    pub fn is_whole(&self, bytes: &[u8]) -> bool {
        Digest::of(bytes).as_str() == self.sha256
    }

    /// Absent unless `path` holds exactly this file.
    pub fn read(&self, path: &Path) -> Option<Vec<u8>> {
        path.metadata().ok().filter(|it| it.len() == self.bytes)?;
        std::fs::read(path).ok().filter(|bytes| self.is_whole(bytes))
    }
}

/// Names the vector of `text` under this model.
pub fn hash(text: &str) -> u64 {
    let digest = <sha2::Sha256 as sha2::Digest>::digest([COMMIT, text].concat());
    digest.first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
}

/// A direction, at a byte for each dimension, so that 100,000 of them take 39 MB.
#[derive(Clone)]
pub struct Vector {
    parts: [i8; DIMENSIONS],
    length: f32,
}

impl Vector {
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut vector = Self {
            parts: <[u8; DIMENSIONS]>::try_from(bytes).ok()?.map(u8::cast_signed),
            length: 1.0,
        };
        vector.length = vector.cosine(&vector).sqrt().max(1.0);
        Some(vector)
    }

    pub fn bytes(&self) -> [u8; DIMENSIONS] {
        self.parts.map(i8::cast_unsigned)
    }

    pub fn cosine(&self, other: &Self) -> f32 {
        let products = self
            .parts
            .iter()
            .zip(&other.parts)
            .map(|(a, b)| i32::from(i16::from(*a) * i16::from(*b)));
        products.sum::<i32>() as f32 / (self.length * other.length)
    }
}

pub struct Model {
    network: rten::Model,
    /// The tokenizer cannot leave its thread, so texts go to it, each with where its tokens go.
    tokenizer: Sender<(String, Sender<Vec<i32>>)>,
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::DataLoss, format!("the search model is damaged: {cause}"))
        .with_hint("`skillreg model install` mends it")
}

impl Model {
    pub fn load(folder: &Path) -> Result<Self> {
        let read = |file: &ModelFile| {
            file.read(&folder.join(file.name()))
                .ok_or_else(|| failed(format!("{} is not as it was installed", file.name())))
        };
        let vocabulary = String::from_utf8(read(&FILES[0])?).map_err(failed)?;
        let (tokenizer, texts) = channel::<(String, Sender<Vec<i32>>)>();
        std::thread::spawn(move || {
            let Ok(tokenizer) = Tokenizer::from_json(&vocabulary) else { return };
            for (text, reply) in texts {
                let tokens = tokenizer.encode(
                    &*text,
                    Some(EncodeOptions { max_chunk_len: Some(MAX_TOKENS), overlap: 0 }),
                );
                let _ = reply.send(
                    tokens
                        .iter()
                        .flat_map(|it| it.token_ids())
                        .map(|id| id.cast_signed())
                        .collect(),
                );
            }
        });
        Ok(Self { network: rten::Model::load(read(&FILES[1])?).map_err(failed)?, tokenizer })
    }

    /// `gently` keeps to one thread, for work that nobody waits for.
    pub fn embed(&self, text: &str, gently: bool) -> Result<Vector> {
        static ONE_THREAD: LazyLock<Arc<ThreadPool>> =
            LazyLock::new(|| Arc::new(ThreadPool::with_num_threads(1)));
        let (reply, tokens) = channel();
        self.tokenizer.send((text.to_owned(), reply)).map_err(failed)?;
        // The tokenizer gives up on some characters, and then the text has no meaning to speak of.
        let tokens =
            Some(tokens.recv().map_err(failed)?).filter(|it| !it.is_empty()).unwrap_or(vec![0]);
        let count = tokens.len();
        let input = |(name, values): (&str, Vec<i32>)| {
            Ok((
                self.network.node_id(name).map_err(failed)?,
                Value::from_shape([1, count], values).map_err(failed)?.into(),
            ))
        };
        let inputs = [
            ("input_ids", tokens),
            ("attention_mask", vec![1; count]),
            ("token_type_ids", vec![0; count]),
        ];
        let mut options = RunOptions::default();
        options.thread_pool = gently.then(|| ONE_THREAD.clone());
        let outputs = [self.network.node_id("last_hidden_state").map_err(failed)?];
        let [states] = self
            .network
            .run_n(inputs.into_iter().map(input).collect::<Result<_>>()?, outputs, Some(options))
            .map_err(failed)?;
        let (_, states) = states.into_shape_vec::<f32, 3>().map_err(failed)?;
        let sums: [f32; DIMENSIONS] =
            std::array::from_fn(|at| states.iter().skip(at).step_by(DIMENSIONS).sum());
        let largest = sums.iter().fold(f32::MIN_POSITIVE, |largest, sum| sum.abs().max(largest));
        Vector::from_bytes(&sums.map(|sum| ((sum / largest * 127.0).round() as i8).cast_unsigned()))
            .ok_or_else(|| failed("it gave no vector"))
    }
}
