//! Ranking by intent: by a query's words and, with a model, by its meaning.

use std::sync::Arc;

use super::candidate::{Candidate, put_first};
use super::condition::Boxed;
use super::embeddings::Embeddings;
use super::snapshot::Snapshot;
use super::words;
use crate::blocking;
use crate::model::{Error, Result};
use crate::registry::{Method, Ranking};

/// The best `limit` results, in order.
pub async fn rank(
    embeddings: &Embeddings,
    snapshot: &Arc<Snapshot>,
    within: Boxed,
    text: &str,
    limit: usize,
) -> Result<(Vec<Candidate>, Method)> {
    let (index, query) = (snapshot.clone(), text.to_owned());
    let by_words = blocking(move || words::candidates(&index, &within, &query));
    let words_for = |trouble| Method { trouble, ..Method::of(Ranking::Words) };
    let (mut candidates, method) = match embeddings.model().await {
        Ok(Some(model)) if model.can_read(text) => {
            let (candidates, not_embedded) =
                embeddings.add_meaning(model, snapshot, text, by_words).await?;
            (candidates, Method { not_embedded, ..Method::of(Ranking::Meaning) })
        }
        Ok(Some(_)) => {
            let trouble = Error::refused("the search model knows only English")
                .with_hint("`skillreg model install multilingual` gets one for other languages");
            (by_words.await?, words_for(Some(trouble)))
        }
        other => (by_words.await?, words_for(other.err())),
    };
    candidates.retain(Candidate::is_a_result);
    Ok((put_first(&mut candidates, limit).to_vec(), method))
}
