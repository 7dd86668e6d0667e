//! The models that can be installed, each pinned to a commit and to its files' hashes.

use std::fs::File;
use std::io;
use std::path::Path;

use sha2::{Digest as _, Sha256};

use super::network::{Activation, Shape};
use super::vector::Vector;

pub struct ModelFile {
    pub name: &'static str,
    pub bytes: u64,
    sha256: &'static str,
}

impl ModelFile {
    /// Whether `path` holds exactly this file.
    pub fn is_at(&self, path: &Path) -> bool {
        let hash = || {
            let (mut file, mut hasher) = (File::open(path)?, Sha256::new());
            let mut piece = vec![0; 1 << 18];
            while let length @ 1.. = io::Read::read(&mut file, &mut piece)? {
                hasher.update(&piece[..length]);
            }
            io::Result::Ok(hex::encode(hasher.finalize()))
        };
        path.metadata().is_ok_and(|it| it.len() == self.bytes)
            && hash().is_ok_and(|it| it == self.sha256)
    }
}

pub struct Edition {
    /// Also that of its folder.
    pub name: &'static str,
    pub purpose: &'static str,
    pub repository: &'static str,
    pub commit: &'static str,
    pub tokenizer: ModelFile,
    pub weights: ModelFile,
    pub is_multilingual: bool,
    /// It marks its vectors in the database. It is changed whenever a text may get another vector.
    pub(in crate::engine) tag: u8,
    pub(super) shape: Shape,
    /// How many of the network's outputs a vector keeps.
    pub(super) dimensions: usize,
    pub(in crate::engine) cosines: Cosines,
}

/// What a model's cosines mean. They are all high, and each model has its own scale.
#[derive(Clone, Copy)]
pub struct Cosines {
    /// Their standard deviation, between one query and all skills.
    spread: f32,
    /// Of the best skill for a query, where there is one for it.
    fitting: f32,
}

impl Cosines {
    /// In standard deviations above what fits.
    pub fn nearness(self, document: &Vector, query: &Vector) -> f32 {
        (document.cosine(query) - self.fitting) / self.spread
    }
}

const SMALL: Shape = Shape {
    layers: 12,
    width: 384,
    inner: 1536,
    activation: Activation::Gelu,
    global_theta: 80_000.0,
    local_theta: 10_000.0,
    epsilon: 1e-5,
};
const LARGE: Shape = Shape { layers: 22, width: 768, inner: 1152, ..SMALL };

const fn tokenizer(bytes: u64, sha256: &'static str) -> ModelFile {
    ModelFile { name: "tokenizer.json", bytes, sha256 }
}

const fn weights(bytes: u64, sha256: &'static str) -> ModelFile {
    ModelFile { name: "model.safetensors", bytes, sha256 }
}

const ENGLISH_TOKENIZER: ModelFile =
    tokenizer(3_583_228, "6c8aaa9a542084f2457eab775d4eeb51f92a70c0fd9de28d5edb0ddec3c08d30");

/// The first is the usual one.
pub static EDITIONS: [Edition; 4] = [
    Edition {
        name: "english",
        purpose: "for queries in English",
        repository: "ibm-granite/granite-embedding-small-english-r2",
        commit: "2ab6fa8ea2d674564defd37171ae19079b864b33",
        tokenizer: ENGLISH_TOKENIZER,
        weights: weights(
            95_332_048,
            "dcbfaf2ee50d358763cbc0c08e5b045ecbf6aeb02dc0e86ffb910029bf9ebb5f",
        ),
        is_multilingual: false,
        tag: 1,
        shape: SMALL,
        dimensions: 384,
        cosines: Cosines { spread: 0.022, fitting: 0.79 },
    },
    Edition {
        name: "multilingual",
        purpose: "for queries in any language",
        repository: "ibm-granite/granite-embedding-97m-multilingual-r2",
        commit: "d0638e6c9b1f30388df3fd3187951b547c422883",
        tokenizer: tokenizer(
            25_301_672,
            "4f2842d568e2724370aec203652a42ac783c7937f8347a1a2cc7506d71f1582f",
        ),
        weights: weights(
            194_889_568,
            "f3ea88b230492811046145513710e76b4cc8c2ad49e8708da0e7247e548903be",
        ),
        is_multilingual: true,
        tag: 2,
        shape: Shape {
            activation: Activation::Silu,
            global_theta: 150_000.0,
            local_theta: 160_000.0,
            ..SMALL
        },
        dimensions: 384,
        cosines: Cosines { spread: 0.029, fitting: 0.795 },
    },
    Edition {
        name: "english-large",
        purpose: "better, and four times as slow",
        repository: "ibm-granite/granite-embedding-english-r2",
        commit: "47ea694b257b703fee9253d75c2b1f2985180498",
        tokenizer: ENGLISH_TOKENIZER,
        weights: weights(
            298_041_696,
            "23bd9625b32680f180703408ed9d8d7b3a9c1efe4c950111e3ae9d9695b21b29",
        ),
        is_multilingual: false,
        tag: 3,
        shape: LARGE,
        dimensions: 768,
        cosines: Cosines { spread: 0.0235, fitting: 0.775 },
    },
    Edition {
        name: "multilingual-large",
        purpose: "better, and four times as slow",
        repository: "ibm-granite/granite-embedding-311m-multilingual-r2",
        commit: "44399559930365213510b1ee2eb15ded83374f0e",
        tokenizer: tokenizer(
            33_384_821,
            "0087c868b33bad550a78a08d19798cfd7f713cde4f020803b8f51f405503e15f",
        ),
        weights: weights(
            623_341_952,
            "dcb6431bfa6e817fe100a2b0521360cec3383963b03fa966b685de18ca310d31",
        ),
        is_multilingual: true,
        tag: 4,
        shape: Shape { global_theta: 150_000.0, local_theta: 160_000.0, epsilon: 1e-12, ..LARGE },
        // It was trained so that the first part of its output does as well as the whole.
        dimensions: 384,
        cosines: Cosines { spread: 0.027, fitting: 0.825 },
    },
];

impl Edition {
    pub fn files(&self) -> [&ModelFile; 2] {
        [&self.tokenizer, &self.weights]
    }

    pub fn bytes(&self) -> u64 {
        self.tokenizer.bytes + self.weights.bytes
    }

    /// The command that installs it.
    pub fn command(&self) -> String {
        match self.name == EDITIONS[0].name {
            true => "skillreg model install".to_owned(),
            false => format!("skillreg model install {}", self.name),
        }
    }
}
