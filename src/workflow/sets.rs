//! Finding sets and their members.

use std::collections::BTreeMap;

use crate::model::{Error, Result, SetName, Skill, Summary};
use crate::registry::{Feature, Registry, every_page};
use crate::text::nearest;

/// Whatever their states.
pub async fn members(registry: &dyn Registry, set: &SetName) -> Result<Vec<Skill>> {
    registry.about().service.require(Feature::Labels)?;
    let filter = &set.filter();
    every_page(None, |paging| async move { registry.skills(filter, &paging).await }).await
}

/// The same, for a set that someone has named. With no members there is no such set.
pub async fn members_of_named(registry: &dyn Registry, set: &SetName) -> Result<Vec<Skill>> {
    let found = members(registry, set).await?;
    if !found.is_empty() {
        return Ok(found);
    }
    let catalogue = catalogue(registry).await?;
    let hint = match nearest(set.as_str(), sets_in(&catalogue).keys().map(SetName::as_str)) {
        Some(meant) => format!("did you mean {meant}?"),
        None => "`skillreg set list` shows the sets".to_owned(),
    };
    Err(Error::not_found(format!("there is no set {set}")).with_hint(hint))
}

pub async fn catalogue(registry: &dyn Registry) -> Result<Vec<Summary>> {
    registry.about().service.require(Feature::Labels)?;
    every_page(None, |paging| async move { registry.summaries(&paging).await }).await
}

pub fn sets_in(catalogue: &[Summary]) -> BTreeMap<SetName, Vec<&Summary>> {
    let mut sets = BTreeMap::<_, Vec<_>>::new();
    for skill in catalogue {
        SetName::all_in(&skill.labels).for_each(|set| sets.entry(set).or_default().push(skill));
    }
    sets
}
