//! Undoing a skill's last change, by what the history says of it.

use crate::model::{
    ChangeKind, Edit, Error, Etag, HistoryEntry, Outcome, Release, Result, RevisionId, Ruling,
    ScanPolicy, SkillId, State,
};
use crate::registry::{Change, Paging, Registry, Request};

/// A change that someone has made, to tell later whether it is still the last.
#[derive(Clone)]
pub struct Made {
    pub skill: SkillId,
    /// `ABSENT` after a deletion.
    etag: Etag,
}

impl Made {
    /// Absent if nothing was changed.
    pub fn of(outcome: &Outcome) -> Option<Self> {
        let etag =
            if outcome.effect == ChangeKind::Deleted { Etag::ABSENT } else { outcome.skill.etag };
        (outcome.effect != ChangeKind::Unchanged)
            .then(|| Self { skill: outcome.skill.id.clone(), etag })
    }
}

/// No undo takes more steps than this, even one of an undo.
const MOST_STEPS: usize = 8;

#[derive(Clone)]
pub struct Undo {
    pub skill: SkillId,
    pub last: HistoryEntry,
    /// If `last` ended an undo, its other steps, newest first.
    earlier: Vec<HistoryEntry>,
    etag: Etag,
}

impl Undo {
    /// It fails if anything has happened to the skill since.
    pub async fn of(registry: &dyn Registry, made: &Made) -> Result<Self> {
        let undo = Self::of_last(registry, &made.skill).await?;
        if undo.etag != made.etag {
            let since = format!("{} (by {})", undo.what(), undo.last.actor);
            return Err(Error::refused(format!("{} has changed since: {since}", made.skill)));
        }
        Ok(undo)
    }

    pub async fn of_last(registry: &dyn Registry, skill: &SkillId) -> Result<Self> {
        let etag = Error::optional(registry.skill(skill).await)?.map_or(Etag::ABSENT, |it| it.etag);
        let recent = registry.history(Some(skill), &Paging::first(MOST_STEPS)).await?.items;
        let mut recent = recent.into_iter();
        let last = recent.next().ok_or_else(|| Error::no_skill(skill))?;
        let undone = last.after.get(HistoryEntry::UNDOES);
        let is_a_step = |it: &HistoryEntry| {
            undone.is_some()
                && it.after.get(HistoryEntry::UNDOES) == undone
                && it.actor == last.actor
        };
        let earlier = recent.take_while(is_a_step).collect();
        let is_last = etag == Etag::ABSENT || etag.0 == last.sequence;
        let undo = Self { skill: skill.clone(), last, earlier, etag };
        let steps = undo.entries().map(reverse).collect::<Result<Vec<_>>>()?;
        if !is_last || steps.concat().is_empty() {
            let what = undo.what();
            return Err(Error::refused(format!(
                "the last change to {skill} cannot be undone: {what}"
            )));
        }
        Ok(undo)
    }

    /// Newest first.
    fn entries(&self) -> impl DoubleEndedIterator<Item = &HistoryEntry> {
        [&self.last].into_iter().chain(&self.earlier)
    }

    /// What is to be undone.
    pub fn what(&self) -> String {
        self.entries().rev().map(HistoryEntry::what).collect::<Vec<_>>().join("; ")
    }

    /// It gives the outcome of its last step.
    pub async fn carry_out(&self, registry: &dyn Registry) -> Result<Outcome> {
        let mut outcome: Option<Outcome> = None;
        for entry in self.entries() {
            for mut change in reverse(entry)? {
                // To make it the default again would release a revision that nobody has released.
                if let Change::Edit(edit) = &mut change
                    && let Some(Some(default)) = &edit.default_revision
                    && is_unreleased(registry, &self.skill, default, entry).await?
                {
                    edit.default_revision = Some(None);
                }
                let request = Request {
                    if_match: Some(outcome.map_or(self.etag, |it| it.skill.etag)),
                    undoes: Some(self.last.sequence),
                    ..Request::new(self.skill.clone(), change)
                };
                outcome = Some(registry.apply(request).await?);
            }
        }
        outcome.ok_or_else(|| Error::refused("there is nothing to undo"))
    }
}

/// Empty if it cannot be undone.
fn reverse(entry: &HistoryEntry) -> Result<Vec<Change>> {
    let is_final = entry.after.get("state").is_some_and(|it| it == State::Decommissioned.as_str())
        && entry.effect != ChangeKind::Undeleted;
    Ok(match (entry.effect, entry.revision.clone()) {
        _ if is_final => Vec::new(),
        (ChangeKind::Purged | ChangeKind::AccessChanged, _) => Vec::new(),
        (ChangeKind::Deleted | ChangeKind::RevisionDeleted, revision) => {
            vec![Change::Undelete(revision)]
        }
        (ChangeKind::Created, _) | (ChangeKind::Undeleted, None) => vec![Change::Delete],
        (ChangeKind::Undeleted, Some(revision)) => vec![Change::DeleteRevision(revision)],
        (ChangeKind::Revised, Some(revision)) => {
            reverse_edit(entry)?.into_iter().chain([Change::DeleteRevision(revision)]).collect()
        }
        _ => {
            let (edit, rulings) = (Vec::from_iter(reverse_edit(entry)?), reverse_rulings(entry)?);
            // A revision is released before it is served, and no longer served before it is taken back.
            let was_released = entry.before.get("release").is_some_and(|it| it == "released");
            let steps = if was_released { [rulings, edit] } else { [edit, rulings] };
            [steps.concat(), Vec::from_iter(restore_rollback(entry)?)].concat()
        }
    })
}

/// To make a revision the default has lifted its rollback.
fn restore_rollback(entry: &HistoryEntry) -> Result<Option<Change>> {
    let Some(id) = entry.before.get(HistoryEntry::ROLLED_BACK) else { return Ok(None) };
    let ruling = Ruling { is_rolled_back: true, ..Ruling::new(id.parse()?, Release::Released) };
    let was_unreleased = entry.revision.as_ref() == Some(&ruling.revision)
        && entry.before.get("release").is_some_and(|it| it != "released");
    Ok((!was_unreleased).then_some(Change::Decide(ruling)))
}

fn reverse_rulings(entry: &HistoryEntry) -> Result<Vec<Change>> {
    let (Some(revision), Some(release)) = (&entry.revision, entry.before.get("release")) else {
        return Ok(Vec::new());
    };
    let ruling = Ruling {
        reason: entry.before.get("reason").cloned(),
        ..Ruling::new(revision.clone(), release.parse()?)
    };
    // Only what waits can be rejected.
    let reopen = (ruling.release == Release::Rejected)
        .then(|| Ruling::new(revision.clone(), Release::Waiting));
    Ok(reopen.into_iter().chain([ruling]).map(Change::Decide).collect())
}

/// What gives the fields that changed their earlier values. Absent if none did.
fn reverse_edit(entry: &HistoryEntry) -> Result<Option<Change>> {
    let mut edit = Edit::default();
    for field in entry.before.keys().chain(entry.after.keys()) {
        let old = entry.before.get(field);
        let text = || Some(old.cloned().unwrap_or_default());
        match (field.as_str(), field.strip_prefix("labels."), old) {
            (_, Some(key), Some(value)) => {
                drop(edit.set_labels.insert(key.parse()?, value.clone()))
            }
            (_, Some(key), None) => edit.remove_labels.push(key.parse()?),
            ("state", ..) => edit.state = old.map(|it| it.parse()).transpose()?,
            ("defaultRevision", ..) => {
                edit.default_revision = Some(old.map(|it| it.parse()).transpose()?)
            }
            ("displayName", ..) => edit.display_name = text(),
            ("description", ..) => edit.description = text(),
            ("deprecationReason", ..) => edit.deprecation_reason = text(),
            ("replacedBy", ..) => edit.replaced_by = Some(old.map(|it| it.parse()).transpose()?),
            ("scanning", ..) => {
                edit.scanning = Some(old.map_or(Ok(ScanPolicy::Blocking), |it| it.parse())?)
            }
            _ => {}
        }
    }
    if edit.state.is_some_and(|state| state != State::Deprecated) {
        edit.deprecation_reason = None;
        edit.replaced_by = None;
    }
    Ok((edit != Edit::default()).then_some(Change::Edit(edit)))
}

async fn is_unreleased(
    registry: &dyn Registry,
    skill: &SkillId,
    id: &RevisionId,
    entry: &HistoryEntry,
) -> Result<bool> {
    let release = match entry.before.get("release") {
        Some(release) if entry.revision.as_ref() == Some(id) => release.parse()?,
        _ => registry.revision(skill, id).await?.release,
    };
    Ok(release != Release::Released)
}
