//! Questions about a skill's text that need not be published: where it would rank, and what is like it.

use std::sync::Arc;

use super::condition::{Boxed, any, term, within};
use super::documents::{FIELDS, draft_tag, of_draft};
use super::embeddings::Embeddings;
use super::intent;
use super::likeness::{self, Likeness};
use super::snapshot::Snapshot;
use crate::blocking;
use crate::model::{Filter, Result, Scope, Skill};
use crate::registry::{Draft, Method, Ranking, Standing, Standings};

/// The descriptions of this many of the best results are compared with a draft's.
const RIVALS_LOOKED_AT: usize = 20;
const MOST_NEIGHBOURS: usize = 20;

/// A draft among the skills, in the place of the one that it is a draft of.
pub struct Trial<'a> {
    embeddings: &'a Embeddings,
    snapshot: Arc<Snapshot>,
    within: Boxed,
}

impl<'a> Trial<'a> {
    pub async fn new(
        embeddings: &'a Embeddings,
        snapshot: Arc<Snapshot>,
        (scope, filter): (&Scope, Filter),
        (draft, skill): (&Draft, Option<Skill>),
    ) -> Result<Self> {
        draft.check()?;
        let itself = Filter::Among(Arc::new(skill.iter().map(|it| it.id.clone()).collect()));
        let replaced = within(scope, Some(&itself));
        let others = Filter::All(vec![filter, Filter::Not(Box::new(itself))]);
        let draft = draft.masked();
        let snapshot =
            blocking(move || snapshot.with_draft(of_draft(&draft, skill), &*replaced)).await?;
        let within = any([within(scope, Some(&others)), term(draft_tag())]);
        Ok(Self { embeddings, snapshot: Arc::new(snapshot), within })
    }

    pub async fn standings(&self, prompts: &[String]) -> Result<Standings> {
        let Self { embeddings, snapshot, within } = self;
        let mut all = Standings { standings: Vec::new(), method: Method::of(Ranking::Words) };
        for prompt in prompts {
            let (results, method) =
                intent::rank(embeddings, snapshot, within.box_clone(), prompt, Standing::DEEPEST)
                    .await?;
            let place = results.iter().position(|it| Some(it.address) == snapshot.draft());
            let above = results.iter().take(place.unwrap_or(usize::MAX).min(Standing::NAMED));
            let above = above.map(|it| snapshot.id(it.address)?.parse()).collect::<Result<_>>()?;
            all.standings.push(Standing { rank: place.map(|it| it + 1), above });
            all.method.join(method);
        }
        Ok(all)
    }

    pub async fn neighbours(self) -> Result<Vec<Likeness>> {
        let Self { embeddings, snapshot, within } = self;
        let Some(draft) = snapshot.draft() else { return Ok(Vec::new()) };
        let text = snapshot.stored(draft, FIELDS.embedding_text)?;
        let (results, _) =
            intent::rank(embeddings, &snapshot, within.box_clone(), &text, RIVALS_LOOKED_AT)
                .await?;
        let near: Vec<_> = results.iter().map(|it| (it.address, it.meaning)).collect();
        blocking(move || likeness::neighbours(&snapshot, &within, draft, &near, MOST_NEIGHBOURS))
            .await
    }
}
