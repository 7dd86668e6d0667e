//! The meaning of documents and queries. Those of documents are stored, and made when there is time.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant};

use futures_util::{FutureExt, future};
use quick_cache::sync::Cache;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tantivy::DocAddress;
use tokio::sync::{Mutex, RwLock};

use super::candidate::Candidate;
use super::documents::FIELDS;
use super::embedding_model::{self, Installed, Model, Vector};
use super::known::{Hashes, Known};
use super::snapshot::Snapshot;
use crate::blocking;
use crate::engine::Options;
use crate::engine::store::{Store, search};
use crate::model::Result;

const BATCH: usize = 32;
/// If no more documents than this lack a vector, any search makes them.
const FEW: usize = 4;
/// How long searches go on making them, in a process where nothing else will.
const PATIENCE: Duration = Duration::from_secs(1);
const RECENT_TEXTS: usize = 256;

pub struct Embeddings {
    store: Arc<Store>,
    /// What is made is kept in memory only.
    is_read_only: bool,
    has_background: bool,
    /// When a search first made vectors.
    began: OnceLock<Instant>,
    folder: Option<PathBuf>,
    /// With the state of its files, so that an install or a repair is noticed.
    loaded: Mutex<Option<(Installed, Result<Arc<Model>>)>>,
    known: Arc<RwLock<Known>>,
    /// Of queries and drafts, which come again with each page and each edit.
    recent: Arc<Cache<u64, Vector>>,
    /// Held while a batch is made, so that none is made twice.
    turn: Mutex<()>,
}

/// The key of a document's vector, and the document.
type Lacking = (u64, DocAddress);

impl Embeddings {
    pub fn new(store: Arc<Store>, options: &Options) -> Self {
        Self {
            store,
            is_read_only: options.read_only,
            has_background: options.embeds_in_background,
            began: OnceLock::new(),
            folder: options.model.clone(),
            loaded: Mutex::default(),
            known: Arc::default(),
            recent: Arc::new(Cache::new(RECENT_TEXTS)),
            turn: Mutex::default(),
        }
    }

    pub fn installed(&self) -> Result<Option<Installed>> {
        self.folder.as_deref().map_or(Ok(None), Installed::find)
    }

    /// Absent if none is installed.
    pub async fn model(&self) -> Result<Option<Arc<Model>>> {
        let Some(installed) = self.installed()? else { return Ok(None) };
        let mut loaded = self.loaded.lock().await;
        let model = match loaded.take().filter(|(then, _)| *then == installed) {
            Some((_, model)) => model,
            None => {
                let installed = installed.clone();
                blocking(move || Model::load(installed).map(Arc::new)).await
            }
        };
        loaded.insert((installed, model)).1.clone().map(Some)
    }

    async fn load_vectors(&self, model: &Model, snapshot: &Snapshot) -> Result<()> {
        if self.known.read().await.is_up_to(model, snapshot.moment) {
            return Ok(());
        }
        self.known.write().await.catch_up(&self.store, model, snapshot.moment).await
    }

    /// Of a text that is no document's. It starts at once.
    fn vector_of(&self, model: &Arc<Model>, text: String) -> impl Future<Output = Result<Vector>> {
        let (model, recent, known) = (model.clone(), self.recent.clone(), self.known.clone());
        blocking(move || {
            let key = model.key(embedding_model::hash(&text));
            let stored = known.try_read().ok().and_then(|it| it.get(key).cloned());
            stored.map_or_else(|| recent.get_or_insert_with(&key, || model.embed(&text)), Ok)
        })
    }

    /// Those of `documents` that lack a vector, each text once.
    async fn lacking(
        &self,
        model: &Model,
        snapshot: &Snapshot,
        documents: impl Iterator<Item = DocAddress>,
    ) -> Result<Vec<Lacking>> {
        let (hashes, mut seen) = (Hashes::of(snapshot)?, HashSet::new());
        let known = self.known.read().await;
        let keyed = documents.map(|address| (model.key(hashes.at(address)), address));
        Ok(keyed.filter(|(key, _)| known.get(*key).is_none() && seen.insert(*key)).collect())
    }

    async fn embed(
        &self,
        model: &Arc<Model>,
        snapshot: &Snapshot,
        documents: &[Lacking],
        single_threaded: bool,
    ) -> Result<Vec<(u64, Vector)>> {
        static ONE_THREAD: LazyLock<Option<ThreadPool>> =
            LazyLock::new(|| ThreadPoolBuilder::new().num_threads(1).build().ok());
        let text_of =
            |(key, at): &Lacking| Ok((*key, snapshot.stored(*at, FIELDS.embedding_text)?));
        let texts: Vec<(u64, String)> = documents.iter().map(text_of).collect::<Result<_>>()?;
        let model = model.clone();
        let embed = move || -> Result<Vec<_>> {
            texts.par_iter().map(|(key, text)| Ok((*key, model.embed(text)?))).collect()
        };
        let made = blocking(move || match single_threaded.then(|| ONE_THREAD.as_ref()) {
            Some(Some(pool)) => pool.install(embed),
            _ => embed(),
        });
        let made = made.await?;
        let mut known = self.known.write().await;
        made.iter().for_each(|(key, vector)| known.add(*key, vector.clone()));
        Ok(made)
    }

    async fn store_vectors(&self, vectors: Vec<(u64, Vector)>) -> Result<()> {
        if self.is_read_only || vectors.is_empty() {
            return Ok(());
        }
        let stored = self.store.transact(move |write| {
            for (key, vector) in vectors {
                search::put_vector(write, key, &vector.bytes());
            }
            future::ok(()).boxed()
        });
        stored.await
    }

    /// Gives some more documents their vectors, and says how many still lack one.
    /// `single_threaded` is for work that nobody waits for.
    pub async fn embed_more(
        &self,
        model: Arc<Model>,
        snapshot: &Snapshot,
        single_threaded: bool,
    ) -> Result<usize> {
        let _turn = self.turn.lock().await;
        self.load_vectors(&model, snapshot).await?;
        let mut all = Vec::new();
        for (segment, number) in snapshot.segments().into_iter().zip(0..) {
            all.extend(segment.doc_ids_alive().map(|doc| DocAddress::new(number, doc)));
        }
        let lacking = self.lacking(&model, snapshot, all.into_iter()).await?;
        let (batch, rest) = lacking.split_at(BATCH.min(lacking.len()));
        self.store_vectors(self.embed(&model, snapshot, batch, single_threaded).await?).await?;
        Ok(rest.len())
    }

    /// Makes the vectors that a search can wait for, from the first. It says whether it made any.
    async fn embed_for_search(
        &self,
        model: &Arc<Model>,
        snapshot: &Snapshot,
        documents: Vec<DocAddress>,
    ) -> Result<bool> {
        let has_time =
            || !self.has_background && self.began.get_or_init(Instant::now).elapsed() < PATIENCE;
        if documents.len() > FEW && !has_time() {
            return Ok(false);
        }
        let mut made = Vec::new();
        let lacking = self.lacking(model, snapshot, documents.into_iter()).await?;
        for batch in lacking.chunks(FEW.max(rayon::current_num_threads())) {
            made.extend(self.embed(model, snapshot, batch, false).await?);
            if !has_time() {
                break;
            }
        }
        // The search has what it needs, whether or not the database can be written.
        let _ = self.store_vectors(made).await;
        Ok(true)
    }

    /// Gives a meaning to each candidate that has none, and has a vector.
    async fn compare(
        &self,
        model: &Arc<Model>,
        snapshot: &Snapshot,
        query: &Vector,
        mut candidates: Vec<Candidate>,
    ) -> Result<Vec<Candidate>> {
        let (model, hashes, query) = (model.clone(), Hashes::of(snapshot)?, query.clone());
        let known = self.known.clone().read_owned().await;
        let compare = move |it: &mut Candidate| {
            let vector = || known.get(model.key(hashes.at(it.address)));
            it.meaning = it.meaning.or_else(|| Some(model.cosines().nearness(vector()?, &query)));
        };
        let all = blocking(move || {
            candidates.par_iter_mut().with_min_len(8192).for_each(compare);
            candidates
        });
        Ok(all.await)
    }

    /// `by_words` gives the candidates, with the best first, and runs while the query is embedded.
    /// This also says how many of them have no vector yet.
    pub(super) async fn add_meaning(
        &self,
        model: Arc<Model>,
        snapshot: &Snapshot,
        text: &str,
        by_words: impl Future<Output = Result<Vec<Candidate>>>,
    ) -> Result<(Vec<Candidate>, usize)> {
        let query = self.vector_of(&model, text.to_owned());
        self.load_vectors(&model, snapshot).await?;
        let (mut candidates, query) = (by_words.await?, query.await?);
        if let Some(address) = snapshot.draft()
            && let Some(draft) = candidates.iter_mut().find(|it| it.address == address)
        {
            let vector = self.vector_of(&model, snapshot.stored(address, FIELDS.embedding_text)?);
            draft.meaning = Some(model.cosines().nearness(&vector.await?, &query));
        }
        let unread = |all: &[Candidate]| -> Vec<DocAddress> {
            all.iter().filter(|it| it.meaning.is_none()).map(|it| it.address).collect()
        };
        candidates = self.compare(&model, snapshot, &query, candidates).await?;
        let mut left = unread(&candidates);
        if !left.is_empty() && self.embed_for_search(&model, snapshot, left.clone()).await? {
            candidates = self.compare(&model, snapshot, &query, candidates).await?;
            left = unread(&candidates);
        }
        if !left.is_empty() {
            guess_meaning(&mut candidates);
        }
        Ok((candidates, left.len()))
    }
}

/// What has no vector yet is taken to be as near in meaning as it is in words, and never to fit well by that.
fn guess_meaning(candidates: &mut [Candidate]) {
    const BEST: f32 = -0.1;
    const WORST: f32 = -3.0;
    let most_words = candidates.iter().map(|it| it.words).fold(f32::MIN_POSITIVE, f32::max);
    for candidate in candidates {
        candidate.meaning.get_or_insert(WORST + (BEST - WORST) * candidate.words / most_words);
    }
}
