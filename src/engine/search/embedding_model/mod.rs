//! The model that turns a text into its meaning: one of IBM's Granite embedding models.

mod editions;
mod installed;
mod linear;
mod network;
mod vector;
mod weights;

use std::ops::RangeInclusive;

pub use editions::{Cosines, EDITIONS, Edition, ModelFile};
pub use installed::{Installed, RETIRED_FILES};
use network::Network;
use tokenizers::{EncodeOptions, Override, Tokenizer, TruncationParams};
pub use vector::Vector;
use weights::Weights;

use crate::model::Result;

const MAX_TOKENS: usize = 192;

/// Stands for a text that is embedded, under any model.
pub fn hash(text: &str) -> u64 {
    let digest = <sha2::Sha256 as sha2::Digest>::digest(text);
    digest.first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
}

pub struct Model {
    pub installed: Installed,
    network: Network,
    tokenizer: Tokenizer,
}

impl Model {
    pub fn load(installed: Installed) -> Result<Self> {
        installed.check()?;
        let Installed { edition, folder, .. } = &installed;
        let tokenizer = || {
            let bytes = std::fs::read(folder.join(edition.tokenizer.name));
            tokenizers::from_bytes(bytes.map_err(|it| installed.damaged(it))?)
                .map_err(|it| installed.damaged(it))
        };
        let network = || {
            Weights::open(&folder.join(edition.weights.name))
                .and_then(|weights| Network::load(weights, edition.shape))
                .map_err(|it| installed.damaged(it))
        };
        let (tokenizer, network) = rayon::join(tokenizer, network);
        Ok(Self { tokenizer: tokenizer?, network: network?, installed })
    }

    pub fn cosines(&self) -> Cosines {
        self.installed.edition.cosines
    }

    /// Under which the vector of a text is stored. It starts with the model's tag, so no two models share one.
    pub fn key(&self, text_hash: u64) -> u64 {
        u64::from(self.installed.edition.tag) << 56 | text_hash >> 8
    }

    pub fn keys(&self) -> RangeInclusive<u64> {
        self.key(0)..=self.key(u64::MAX)
    }

    /// On other scripts than Latin, an English model's vectors are noise.
    pub fn can_read(&self, text: &str) -> bool {
        let letters = text.chars().filter(|c| c.is_alphabetic());
        self.installed.edition.is_multilingual
            || 2 * letters.clone().filter(char::is_ascii).count() >= letters.count()
    }

    fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        let mut truncation = TruncationParams::default();
        truncation.max_length = MAX_TOKENS;
        let mut options = EncodeOptions::default();
        options.padding = Override::Off;
        options.truncation = Override::With(truncation);
        // A query's `[SEP]` is text like any other.
        options.encode_special_tokens = true;
        let encodings = self.tokenizer.encode(text, &options).wait();
        let encodings = encodings.map_err(|it| self.installed.damaged(it))?;
        Ok(encodings.iter().flat_map(|it| it.ids()).copied().collect())
    }

    /// It uses the threads of the pool in which it is called.
    pub fn embed(&self, text: &str) -> Result<Vector> {
        let state = self.network.run(&self.tokens(text)?);
        let state = state.map_err(|it| self.installed.damaged(it))?;
        Ok(Vector::of(&state[..self.installed.edition.dimensions]))
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    use super::*;

    /// Those that are among the test clients. `.ci/run` installs the two small ones.
    fn models() -> Vec<Model> {
        let clients = std::env::var("SKILLREG_TEST_CLIENTS").expect("set it as .ci/run does");
        let find = |it: &Edition| Installed::find(&Path::new(&clients).join(it.name).join("model"));
        let found = EDITIONS.iter().filter_map(|it| find(it).unwrap());
        let models: Vec<Model> = found.map(|it| Model::load(it).unwrap()).collect();
        assert!(models.len() >= 2);
        models
    }

    #[test]
    #[ignore = "needs the models"]
    fn tokens_and_vectors_are_those_of_sentence_transformers() {
        #[derive(serde::Deserialize)]
        struct Reference {
            model: String,
            text: String,
            tokens: Vec<u32>,
            /// In hex, at a byte for each dimension.
            vector: String,
        }
        let lines = include_str!("../../../../tests/embeddings/reference.jsonl").lines();
        let references: Vec<Reference> =
            lines.map(|it| serde_json::from_str(it).unwrap()).collect();
        for model in models() {
            let name = model.installed.edition.name;
            let own: Vec<_> = references.iter().filter(|it| it.model == name).collect();
            assert!(own.len() >= 4, "{name}");
            for Reference { text, tokens, vector, .. } in own {
                assert_eq!(&model.tokens(text).unwrap(), tokens, "{name}: {text}");
                let expected = Vector::from_bytes(&hex::decode(vector).unwrap());
                let cosine = model.embed(text).unwrap().cosine(&expected);
                assert!(cosine > 0.995, "{name}: {cosine} for {text}");
            }
        }
    }

    #[test]
    #[ignore = "needs the models"]
    fn any_text_has_tokens_and_a_vector() {
        let texts = prop_oneof![
            any::<String>(),
            "[a-z]{1,12}( [a-z]{1,120}){0,3}",
            r"(\PC|\p{Mn}|\p{Cf}|\[SEP\]|<\|return\|>|##|[\x00-\x20]){0,600}",
        ];
        for model in models() {
            let rng_seed = RngSeed::Fixed(2027);
            let failure_persistence = None;
            let config = Config { cases: 1000, rng_seed, failure_persistence, ..Config::default() };
            let start = model.tokens("").unwrap()[0];
            let holds = TestRunner::new(config).run(&(&texts, 0..250), |(text, lot)| {
                let tokens = model.tokens(&text).unwrap();
                prop_assert!(tokens.len() <= MAX_TOKENS && tokens[0] == start);
                if lot == 0 {
                    let vector = model.embed(&text).unwrap();
                    prop_assert!(vector.cosine(&vector) > 0.99);
                }
                Ok(())
            });
            holds.unwrap();
        }
    }
}
