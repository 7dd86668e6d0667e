//! The index at one moment, perhaps with one more document that is in no registry.

use tantivy::collector::DocSetCollector;
use tantivy::directory::RamDirectory;
use tantivy::query::{Bm25StatisticsProvider, Query};
use tantivy::schema::{Field, IndexRecordOption, Value};
use tantivy::{
    DocAddress, DocSet, Index, ReloadPolicy, Searcher, SegmentReader, TantivyDocument, Term,
};

use super::documents::FIELDS;
use crate::engine::store::Moment;
use crate::model::Result;

const DRAFT_MEMORY: usize = 1 << 20;

#[derive(Clone)]
pub struct Snapshot {
    pub searcher: Searcher,
    /// Its one segment comes after the others.
    draft: Option<Searcher>,
    /// The document that the draft stands in for, which must not count in the statistics.
    replaced: Option<DocAddress>,
    pub moment: Moment,
}

pub fn searcher(index: &Index) -> tantivy::Result<Searcher> {
    Ok(index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?.searcher())
}

impl Snapshot {
    pub fn new(searcher: Searcher, moment: Moment) -> Self {
        Self { searcher, draft: None, replaced: None, moment }
    }

    /// So that a draft is ranked by the very code that ranks what is published.
    pub fn with_draft(&self, document: TantivyDocument, replacing: &dyn Query) -> Result<Self> {
        let replaced = self.searcher.search(replacing, &DocSetCollector)?.into_iter().next();
        let index = Index::builder().schema(FIELDS.schema.clone());
        let mut writer = index.single_segment_index_writer(RamDirectory::create(), DRAFT_MEMORY)?;
        writer.add_document(document)?;
        Ok(Self { draft: Some(searcher(&writer.finalize()?)?), replaced, ..self.clone() })
    }

    pub fn draft(&self) -> Option<DocAddress> {
        let number = self.searcher.segment_readers().len() as u32;
        self.draft.is_some().then_some(DocAddress::new(number, 0))
    }

    fn searchers(&self) -> impl Iterator<Item = &Searcher> {
        [&self.searcher].into_iter().chain(&self.draft)
    }

    /// In the order of their numbers.
    pub fn segments(&self) -> Vec<&SegmentReader> {
        self.searchers().flat_map(Searcher::segment_readers).collect()
    }

    pub fn stored(&self, address: DocAddress, field: Field) -> Result<String> {
        let document: TantivyDocument = match &self.draft {
            Some(draft) if self.draft() == Some(address) => draft.doc(DocAddress::new(0, 0))?,
            _ => self.searcher.doc(address)?,
        };
        Ok(document.get_first(field).and_then(|it| it.as_str()).unwrap_or_default().to_owned())
    }

    pub fn id(&self, address: DocAddress) -> Result<String> {
        self.stored(address, FIELDS.id)
    }

    /// The sum of `count` over the searchers, less what `in_replaced` finds in that document.
    fn total(
        &self,
        count: impl Fn(&Searcher) -> tantivy::Result<u64>,
        in_replaced: impl Fn(&SegmentReader, u32) -> tantivy::Result<u64>,
    ) -> tantivy::Result<u64> {
        let own =
            |it: DocAddress| in_replaced(self.searcher.segment_reader(it.segment_ord), it.doc_id);
        let all: u64 = self.searchers().map(count).sum::<tantivy::Result<_>>()?;
        Ok(all.saturating_sub(self.replaced.map_or(Ok(0), own)?))
    }

    /// What BM25 gives a word that this many documents have.
    pub fn rarity(&self, documents: u64) -> Result<f32> {
        let others = self.total_num_docs()?.saturating_sub(documents);
        Ok(((others as f32 + 0.5) / (documents as f32 + 0.5)).ln_1p())
    }
}

impl Bm25StatisticsProvider for Snapshot {
    fn total_num_tokens(&self, field: Field) -> tantivy::Result<u64> {
        self.total(
            |searcher| searcher.total_num_tokens(field),
            |segment, doc| Ok(segment.get_fieldnorms_reader(field)?.fieldnorm(doc).into()),
        )
    }

    fn total_num_docs(&self) -> tantivy::Result<u64> {
        self.total(Searcher::total_num_docs, |_, _| Ok(1))
    }

    fn doc_freq(&self, term: &Term) -> tantivy::Result<u64> {
        let has_term = |segment: &SegmentReader, doc| {
            let index = segment.inverted_index(term.field())?;
            let postings = index.read_postings(term, IndexRecordOption::Basic)?;
            Ok(postings.is_some_and(|mut it| it.doc() <= doc && it.seek(doc) == doc).into())
        };
        self.total(|searcher| searcher.doc_freq(term), has_term)
    }
}
