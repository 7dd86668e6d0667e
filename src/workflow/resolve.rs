//! From what a person typed to the skill they mean.

use crate::model::{
    ChangeKind, Code, Error, HistoryEntry, Release, Result, Revision, RevisionId, Skill, SkillId,
    SkillRef, Subject, Summary,
};
use crate::registry::{Paging, Registry, every_page};
use crate::text::nearest;

/// A full ID wins, then `private-{id}`.
pub async fn find(registry: &dyn Registry, reference: &SkillRef) -> Result<Option<Skill>> {
    let own = &registry.about().scope;
    if let Some(scope) = reference.scope.as_ref().filter(|scope| *scope != own) {
        let hint = format!("add --project {} --location {}", scope.project, scope.location);
        return Err(Error::not_found(format!("that skill is in {scope}, and this is {own}"))
            .with_hint(hint));
    }
    let mut denial = None;
    for id in &reference.candidates {
        let skill = match registry.skill(id).await {
            Ok(skill) => skill,
            // A caller from another project may get some IDs, and is refused all others.
            Err(error) if error.code == Code::PermissionDenied => {
                denial = Some(error);
                continue;
            }
            // Google answers so for an ID that has no publisher's prefix.
            Err(error) if matches!(error.code, Code::NotFound | Code::InvalidArgument) => continue,
            Err(error) => return Err(error),
        };
        if reference.origin.is_some() && reference.origin != skill.provenance {
            let hint = format!("did you mean {}?", skill.urn(own));
            return Err(Error::not_found("there is no skill with that URN").with_hint(hint));
        }
        return Ok(Some(skill));
    }
    denial.map_or(Ok(None), Err)
}

/// As [`find`], and the error suggests the nearest.
pub async fn resolve(registry: &dyn Registry, reference: &SkillRef) -> Result<Skill> {
    if let Some(skill) = find(registry, reference).await? {
        return Ok(skill);
    }
    let typed = reference.candidates.first().map_or("", |id| id.as_str());
    if let Some(last) = last_change(registry, reference).await
        && last.effect == ChangeKind::Deleted
    {
        let id = last.subject.parts().1;
        return Err(Error::no_skill(&typed).with_hint(format!(
            "{} deleted it; while it is in the bin, this brings it back: skillreg undelete {id}",
            last.actor
        )));
    }
    let catalogue =
        every_page(None, |paging| async move { registry.summaries(&paging).await }).await?;
    let hint = match suggestion(typed, &catalogue) {
        Some(skill) => format!("did you mean {}?", skill.id),
        None => "`skillreg list` shows the skills".to_owned(),
    };
    Err(Error::no_skill(&typed).with_hint(hint))
}

/// As [`resolve`], for a skill that may have been deleted. The history outlives it.
pub async fn resolve_past(registry: &dyn Registry, reference: &SkillRef) -> Result<SkillId> {
    if let Some(skill) = find(registry, reference).await? {
        return Ok(skill.id);
    }
    match last_change(registry, reference).await.map(|it| it.subject) {
        Some(Subject::Skill(id)) => Ok(id),
        _ => resolve(registry, reference).await.map(|skill| skill.id),
    }
}

/// Absent also if the caller may not read the history.
async fn last_change(registry: &dyn Registry, reference: &SkillRef) -> Option<HistoryEntry> {
    for id in &reference.candidates {
        let past = registry.history(Some(id), &Paging::first(1)).await;
        if let Some(entry) = past.ok().and_then(|mut it| it.items.pop()) {
            return Some(entry);
        }
    }
    None
}

fn suggestion<'a>(typed: &str, catalogue: &'a [Summary]) -> Option<&'a Summary> {
    let spellings = catalogue.iter().flat_map(|skill| [skill.short_id(), skill.id.as_str()]);
    match nearest(typed, spellings) {
        Some(found) => {
            catalogue.iter().find(|it| it.short_id() == found || it.id.as_str() == found)
        }
        None => catalogue
            .iter()
            .filter(|it| it.short_id().contains(typed))
            .min_by_key(|it| it.short_id().len()),
    }
}

/// What a revision is reviewed against. Against one that nobody has reviewed, a diff would hide what the two share.
pub async fn released_default(
    registry: &dyn Registry,
    skill: &Skill,
    other_than: &RevisionId,
) -> Result<Option<Revision>> {
    let Some(id) = skill.default_revision.as_ref().filter(|id| *id != other_than) else {
        return Ok(None);
    };
    Ok(Some(registry.revision(&skill.id, id).await?).filter(|it| it.release == Release::Released))
}
