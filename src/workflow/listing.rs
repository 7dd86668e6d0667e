//! Listing skills by what someone has typed.

use std::collections::{BTreeSet, HashMap};

use crate::model::{Column, Criteria, Facet, Filter, Names, Result, Skill, SkillId, Sort, Summary};
use crate::registry::{Registry, every_page};

#[derive(Default)]
pub struct Listing {
    pub skills: Vec<Skill>,
    /// No name has the words as typed.
    pub is_fuzzy: bool,
    /// Read only to sort by them.
    fetches: HashMap<SkillId, u32>,
}

impl Listing {
    pub fn summary(&self, skill: &Skill) -> Summary {
        Summary { fetches: self.fetches.get(&skill.id).copied().unwrap_or(0), ..skill.summary() }
    }
}

/// How often each skill has been fetched, of those that have.
pub async fn fetches(registry: &dyn Registry) -> Result<HashMap<SkillId, u32>> {
    let totals = registry.governance()?.all_usage_totals().await?.into_iter();
    Ok(totals.map(|it| (it.skill, it.fetches.try_into().unwrap_or(u32::MAX))).collect())
}

/// The skills that have a near-duplicate.
pub async fn duplicates(registry: &dyn Registry) -> Result<BTreeSet<SkillId>> {
    let filter = &Filter::Has(Facet::Duplicate);
    let all = every_page(None, |paging| async move { registry.skills(filter, &paging).await });
    Ok(all.await?.into_iter().map(|it| it.id).collect())
}

pub async fn list(
    registry: &dyn Registry,
    criteria: &Criteria,
    sort: Option<Sort>,
    limit: Option<usize>,
) -> Result<Listing> {
    registry.about().require_answerable(&criteria.filter, sort)?;
    let fetch = |paging| async move { registry.skills(&criteria.filter, &paging).await };
    let mut listing = Listing::default();
    if sort.is_none() && !criteria.has_words() {
        return Ok(Listing { skills: every_page(limit, fetch).await?, ..listing });
    }
    if sort.is_some_and(|it| it.column == Column::Fetches) {
        listing.fetches = fetches(registry).await?;
    }
    let all = every_page(None, fetch).await?;
    let summaries: Vec<Summary> = all.iter().map(|it| listing.summary(it)).collect();
    let picked = criteria.pick(&summaries, &Names::of(&summaries), (0..all.len()).collect(), sort);
    let rows = picked.rows.into_iter().take(limit.unwrap_or(usize::MAX));
    Ok(Listing {
        skills: rows.map(|at| all[at].clone()).collect(),
        is_fuzzy: picked.is_fuzzy,
        ..listing
    })
}
