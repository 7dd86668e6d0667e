//! Search, on an index beside the data that can always be thrown away.
//!
//! Whoever searches first brings the index up to date from the change feed. So a search sees every
//! earlier write, and no write waits for the index or for the model.

mod candidate;
mod condition;
mod documents;
mod drafts;
pub mod embedding_model;
mod embeddings;
mod index;
mod intent;
mod keyword;
mod known;
mod likeness;
mod sketch;
mod snapshot;
mod words;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use drafts::Trial;
use embeddings::Embeddings;
use index::SearchIndex;
use tokio::sync::Mutex;

use super::options::Options;
use super::store::{Moment, Store};
use crate::model::{Error, Filter, Result, Scope, Skill, SkillId};
use crate::registry::{Draft, Method, Page, Paging, Query, Ranking};
use crate::{blocking, guarded};

const MAX_RESULTS: usize = 10_000;
/// Nothing fits well unless one of this many does.
const FIRST_RESULTS: usize = 5;

pub struct Search {
    index: Arc<SearchIndex>,
    embeddings: Embeddings,
    embeds_in_background: bool,
    is_embedding: AtomicBool,
    /// The last answer, and what it was to. Each page of a list asks again.
    duplicates: Mutex<Option<(String, Arc<BTreeSet<SkillId>>)>>,
}

pub struct Hits {
    /// IDs, best first.
    pub page: Page<String>,
    pub method: Method,
    pub fits_poorly: bool,
}

impl From<tantivy::TantivyError> for Error {
    fn from(cause: tantivy::TantivyError) -> Self {
        Self::unable("use the search index", cause)
            .with_hint("`skillreg admin reindex` makes it again")
    }
}

impl Search {
    /// `folder` is for the index.
    pub fn new(store: &Arc<Store>, folder: PathBuf, options: &Options) -> Self {
        Self {
            index: Arc::new(SearchIndex::new(store.clone(), folder)),
            embeddings: Embeddings::new(store.clone(), options),
            embeds_in_background: options.embeds_in_background,
            is_embedding: AtomicBool::new(false),
            duplicates: Mutex::default(),
        }
    }

    /// Throws the index away and makes it again.
    pub async fn reindex(&self) -> Result<()> {
        self.index.rebuild().await
    }

    /// Brings the index up to date ahead of the next search.
    pub async fn update_index(&self) -> Result<()> {
        self.index.up_to_date().await.map(drop)
    }

    /// Gives some more documents their vectors, and says how many still lack one.
    pub async fn embed_more(&self, single_threaded: bool) -> Result<usize> {
        let Some(model) = self.embeddings.model().await? else { return Ok(0) };
        let snapshot = self.index.up_to_date().await?;
        self.embeddings.embed_more(model, &snapshot, single_threaded).await
    }

    /// The name of the model, if one is installed.
    pub fn model(&self) -> Result<Option<&'static str>> {
        Ok(self.embeddings.installed()?.map(|it| it.edition.name))
    }

    fn embed_in_background(self: &Arc<Self>) {
        if self.is_embedding.swap(true, Ordering::Relaxed) {
            return;
        }
        let search = self.clone();
        tokio::spawn(async move {
            // After a failure, the next search tries again.
            while let Ok(1..) = guarded(search.embed_more(true)).await {}
            search.is_embedding.store(false, Ordering::Relaxed);
        });
    }

    /// Finds the skills that `skills` lets through or, with `None`, agents.
    pub(super) async fn find(
        self: &Arc<Self>,
        moment: Moment,
        scope: &Scope,
        skills: Option<&Filter>,
        query: &Query,
        paging: &Paging,
    ) -> Result<Hits> {
        query.check()?;
        let start: usize =
            paging.token.as_deref().map_or(Ok(0), str::parse).map_err(|_| Paging::bad_token())?;
        let end = start.saturating_add(paging.size.max(1)).min(MAX_RESULTS);
        let keywords =
            query.keyword.then(|| keyword::parse(&query.text, skills.is_some())).transpose()?;
        let snapshot = self.index.at(moment).await?;
        let within = condition::within(scope, skills);

        let (ranked, method, fits_poorly) = match keywords {
            Some(keywords) => {
                let (snapshot, text) = (snapshot.clone(), query.text.clone());
                let rank = move || keyword::rank(&snapshot, keywords, &text, within, end + 1);
                (blocking(rank).await?, Method::of(Ranking::Keywords), false)
            }
            None => {
                let limit = FIRST_RESULTS.max(end + 1);
                let (results, method) =
                    intent::rank(&self.embeddings, &snapshot, within, &query.text, limit).await?;
                let fits = results.iter().take(FIRST_RESULTS).any(|it| it.fits_well());
                (results.iter().map(|it| it.address).collect(), method, !fits)
            }
        };
        let next = (ranked.len() > end && end < MAX_RESULTS).then(|| end.to_string());
        let items = ranked.into_iter().take(end).skip(start).map(|hit| snapshot.id(hit));
        if method.not_embedded > 0 && self.embeds_in_background {
            self.embed_in_background();
        }
        Ok(Hits { page: Page { items: items.collect::<Result<_>>()?, next }, method, fits_poorly })
    }

    /// A draft, perhaps of a skill, among the skills that `filter` lets through.
    pub(super) async fn trial(
        self: &Arc<Self>,
        moment: Moment,
        scope: &Scope,
        filter: Filter,
        draft: (&Draft, Option<Skill>),
    ) -> Result<Trial<'_>> {
        if self.embeds_in_background {
            self.embed_in_background();
        }
        Trial::new(&self.embeddings, self.index.at(moment).await?, (scope, filter), draft).await
    }

    /// Of the skills that `filter` lets through, those that have a near-duplicate among them.
    pub(super) async fn duplicates(
        &self,
        moment: Moment,
        scope: &Scope,
        filter: &Filter,
    ) -> Result<Arc<BTreeSet<SkillId>>> {
        let snapshot = self.index.at(moment).await?;
        let question = format!("{:?} {scope} {filter:?}", snapshot.moment);
        let mut last = self.duplicates.lock().await;
        if let Some((_, answer)) = last.as_ref().filter(|(asked, _)| *asked == question) {
            return Ok(answer.clone());
        }
        let within = condition::within(scope, Some(filter));
        let found = blocking(move || likeness::duplicates(&snapshot, &within)).await?;
        Ok(last.insert((question, Arc::new(found))).1.clone())
    }
}
