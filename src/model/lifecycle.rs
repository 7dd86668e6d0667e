//! What may happen to a skill, and whether it is served. `ledger.rs` makes the changes.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::error::refuse_secret;
use super::{
    Caption, Code, Counts, DefaultFindings, Error, Etag, Finding, Grants, LabelKey, Labels,
    Provenance, Release, Result, Revision, RevisionId, RevisionState, ScanPolicy, Skill, SkillId,
    State, Summary, labels,
};
use crate::text::masked;

const MAX_DISPLAY_NAME: usize = 128;
const MAX_DESCRIPTION: usize = 2048;

/// The kinds of thing one can do to a skill.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    MoveTo(State),
    /// Change its metadata or its default, or add or delete a revision.
    Edit,
    RollBack,
    /// Reject or withdraw a revision.
    TakeBack,
    Delete,
}

/// Whether `action` is allowed now. A refusal says what would allow it.
pub fn permit(skill: &Summary, action: Action) -> Result<()> {
    let Summary { id, state, .. } = skill;
    let refuse = |why: String, remedy: &str| Err(Error::refused(why).with_hint(remedy));
    if skill.publisher.is_bundled() {
        let message = format!("{id} comes with skillreg and cannot be changed or deleted");
        let hint = "download it and publish your own copy under another ID";
        return Err(Error::new(Code::PermissionDenied, message).with_hint(hint));
    }
    match action {
        Action::Delete | Action::TakeBack => Ok(()),
        Action::MoveTo(target) if target == *state => Ok(()),
        _ if *state == State::Decommissioned => refuse(
            format!("{id} is DECOMMISSIONED, which is final"),
            "it can be inspected, and deleted as a whole; once deleted, its ID can be published again",
        ),
        Action::MoveTo(State::Decommissioned) if *state != State::Deprecated => refuse(
            format!("{id} is {state}, and only a DEPRECATED skill can be decommissioned"),
            "deprecate it first",
        ),
        Action::MoveTo(target) if target.is_served() && skill.default_revision.is_none() => refuse(
            format!("{id} has no default revision to serve"),
            "make one of its revisions the default first",
        ),
        Action::RollBack if skill.previous_default.is_none() => refuse(
            format!("{id} has no earlier default revision to return to"),
            "choose a revision and make it the default",
        ),
        Action::MoveTo(_) | Action::Edit | Action::RollBack => Ok(()),
    }
}

/// Whom content is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Recipient {
    Anyone,
    /// The revision's uploader, or someone who may write the skill. They can try it while it waits.
    Insider,
}

/// The serving gate: nothing is resolved, downloaded or installed unless this agrees.
pub fn serve(skill: &Skill, revision: Option<&Revision>, to: Recipient) -> Result<()> {
    let Skill { id, state, .. } = skill;
    // Whoever has it must hear of this, whatever else has become of the skill.
    if let Some(withdrawal) = revision.and_then(|it| it.withdrawal(id)) {
        return Err(withdrawal);
    }
    let is_a_trial = to == Recipient::Insider
        && skill.was_never_served()
        && revision.is_some_and(|it| it.release == Release::Waiting);
    if !state.is_served() && !is_a_trial {
        let hint = match permit(&skill.summary(), Action::MoveTo(State::Active)) {
            Ok(()) if skill.was_never_served() && skill.waiting > 0 => {
                Some("it waits for review; approving it with --activate serves it".to_owned())
            }
            Ok(()) => Some("activate it to serve it; it can be inspected as it is".to_owned()),
            Err(obstacle) => obstacle.hint,
        };
        return Err(Error {
            hint,
            ..Error::refused(format!("{id} is {state}, so it is not served"))
        });
    }
    let revision =
        revision.ok_or_else(|| Error::refused(format!("{id} has no default revision")))?;
    match (revision.release, to) {
        (Release::Released, _) | (Release::Waiting, Recipient::Insider) => {
            skill.require_usable(revision)
        }
        _ => Err(Error::refused(format!(
            "{id}@{} is not served: it is {}",
            revision.id,
            revision.release_in_words()
        ))),
    }
}

/// The refusal of a change that was asked for on a stale screen.
pub fn stale(skill: &SkillId, changes: &[String]) -> Error {
    let colon = if changes.is_empty() { "" } else { ": " };
    Error::new(
        Code::Aborted,
        format!("{skill} has changed since you saw it{colon}{}", changes.join("; ")),
    )
    .with_hint("nothing was done; look at it again, then retry")
}

/// The refusal of a revision ID that is, or was, in use for other content.
pub fn revision_taken(skill: &SkillId, id: &RevisionId) -> Error {
    Error::new(Code::AlreadyExists, format!("{skill} has, or once had, another revision {id}"))
        .with_hint("choose a new revision ID: a pin must never come to mean other bytes")
}

/// Changes to a skill, made together or not at all. `None` leaves a field alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Edit {
    /// Empty text goes back to following the front matter.
    pub display_name: Option<String>,
    /// Empty text goes back to following the front matter.
    pub description: Option<String>,
    pub set_labels: Labels,
    pub remove_labels: Vec<LabelKey>,
    /// Remove every label that is not being set.
    pub replace_labels: bool,
    /// `Some(None)` clears the pointer.
    #[serde(skip)]
    pub default_revision: Option<Option<RevisionId>>,
    pub state: Option<State>,
    pub scanning: Option<ScanPolicy>,
    /// A new skill is to be a draft, or one that is a draft is to stay so.
    pub draft: bool,
    /// Goes with `state: DEPRECATED`.
    pub deprecation_reason: Option<String>,
    /// Goes with `state: DEPRECATED`. `Some(None)` clears it.
    #[serde(skip)]
    pub replaced_by: Option<Option<SkillId>>,
}

impl Edit {
    pub fn move_to(state: State) -> Self {
        Self { state: Some(state), ..Self::default() }
    }

    pub fn make_default(revision: RevisionId) -> Self {
        Self { default_revision: Some(Some(revision)), ..Self::default() }
    }
}

/// `text`, trimmed and with secrets masked, unless it is too long.
pub(crate) fn within(field: &str, text: &str, limit: usize) -> Result<String> {
    match text.trim().chars().count() {
        length if length > limit => Err(Error::invalid(format!(
            "the {field} has {length} characters, over the limit of {limit}"
        ))),
        _ => Ok(masked(text.trim()).into_owned()),
    }
}

impl Skill {
    /// A skill as it is born: disabled, with no revision yet.
    pub fn new(id: SkillId, provenance: Option<Provenance>, now: Timestamp) -> Self {
        Self {
            id,
            uid: uuid::Uuid::new_v4().to_string(),
            provenance,
            state: State::Disabled,
            draft: false,
            deprecation_reason: None,
            replaced_by: None,
            display_name: Caption::default(),
            description: Caption::default(),
            labels: Labels::new(),
            default_revision: None,
            front_matter: None,
            scanning: ScanPolicy::Blocking,
            default_findings: DefaultFindings::default(),
            size_bytes: 0,
            counts: Counts::default(),
            earlier_defaults: Vec::new(),
            disabled: None,
            lost_default: None,
            proposed_by: None,
            waiting: 0,
            source: String::new(),
            grants: Grants::default(),
            create_time: now,
            update_time: now,
            updated_by: String::new(),
            etag: Etag::ABSENT,
        }
    }

    /// A new skill is disabled too, but nobody has decided that.
    pub fn was_never_served(&self) -> bool {
        self.state == State::Disabled && self.disabled.is_none()
    }

    /// Whether a revision may be the default, or be served.
    pub fn require_usable(&self, revision: &Revision) -> Result<()> {
        let Revision { id, state, .. } = revision;
        match revision.blocking_finding() {
            _ if matches!(revision.release, Release::Rejected | Release::Withdrawn) => {
                Err(Error::refused(format!("revision {id} was {}", revision.release_in_words()))
                    .with_hint(format!(
                        "to release it after all, run: skillreg review approve {}@{id}",
                        self.id
                    )))
            }
            _ if *state != RevisionState::Active => {
                Err(Error::refused(format!("revision {id} is {state}, not ACTIVE")))
            }
            _ if self.scanning != ScanPolicy::Blocking => Ok(()),
            Some(finding @ Finding { file: Some(file), .. }) => {
                let rule = finding.rule;
                let line = finding.line().unwrap_or(1);
                Err(Error::refused(format!(
                    "the scan blocks revision {id}: {rule} at {file}:{line}"
                ))
                .with_hint("publish it again without that or, as an admin, with --allow-findings"))
            }
            Some(finding) => {
                Err(Error::refused(format!("the scan blocks revision {id}: {}", finding.message)))
            }
            None => Ok(()),
        }
    }

    /// A skill's URN never changes, so an upload must come from where the skill came from.
    pub fn require_provenance(&self, offered: Option<&Provenance>) -> Result<()> {
        match &self.provenance {
            Some(own) if Some(own) != offered => {
                let message = format!("{} belongs to {own}", self.id);
                let hint = "import it with that publisher and namespace, or delete it first";
                Err(Error::new(Code::AlreadyExists, message).with_hint(hint))
            }
            _ => Ok(()),
        }
    }

    /// Applies the display name, description and labels of `edit`.
    pub fn describe(&mut self, edit: &Edit) -> Result<()> {
        for (caption, text, field, limit) in [
            (&mut self.display_name, &edit.display_name, "display name", MAX_DISPLAY_NAME),
            (&mut self.description, &edit.description, "description", MAX_DESCRIPTION),
        ] {
            if let Some(text) = text {
                let text = within(field, text, limit)?;
                *caption = Caption { custom: !text.is_empty(), text };
            }
        }
        self.follow_front_matter();
        self.labels.retain(|key, _| !edit.replace_labels && !edit.remove_labels.contains(key));
        for (key, value) in &edit.set_labels {
            refuse_secret("label key", key.as_str())?;
            self.labels.insert(key.clone(), masked(value).into_owned());
        }
        labels::check(&self.labels)
    }

    /// With no default revision the last text stays, so that the skill can still be recognised.
    pub(super) fn follow_front_matter(&mut self) {
        if let Some(front) = self.front_matter.clone() {
            self.follow(front.name.as_str(), &front.description);
        }
    }

    /// Gives the captions that nobody has set this text of a SKILL.md.
    pub fn follow(&mut self, name: &str, description: &str) {
        for (caption, text) in
            [(&mut self.display_name, name), (&mut self.description, description)]
        {
            if !caption.custom {
                caption.text = text.to_owned();
            }
        }
    }
}
