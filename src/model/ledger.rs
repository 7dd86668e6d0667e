//! The changes that decide what a skill serves. A served skill's default is always a released revision.

use jiff::Timestamp;

use super::lifecycle::{permit, within};
use super::{
    Action, Code, Decision, DefaultFindings, Edit, Error, LostDefault, Release, Result, Revision,
    RevisionId, Ruling, ScanPolicy, Skill, State,
};

pub const MAX_REASON: usize = 1024;
const MAX_ROLLBACKS: usize = 100;

/// Whose uploads someone may release.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Power {
    Nobodys,
    /// The project requires review.
    OtherPeoples,
    Anyones,
}

/// Who is making a change.
#[derive(Clone, Debug)]
pub struct Decider {
    pub name: String,
    pub time: Timestamp,
    pub power: Power,
    /// The change repeats what was decided in another registry.
    pub is_copying: bool,
}

impl Decider {
    /// For working out what a change would do, where the registry itself checks who may make it.
    pub fn anyone(time: Timestamp) -> Self {
        Self { name: String::new(), time, power: Power::Anyones, is_copying: false }
    }

    fn decision(&self, reason: Option<String>) -> Decision {
        Decision { by: self.name.clone(), time: self.time, reason, is_copied: self.is_copying }
    }
}

/// A skill, with those of its revisions that a change can touch: the default, and any that it names.
#[derive(Clone, Debug)]
pub struct Ledger {
    pub skill: Skill,
    pub revisions: Vec<Revision>,
    pub by: Decider,
}

fn reason(text: Option<&String>) -> Result<Option<String>> {
    let text = text.map(|text| within("reason", text, MAX_REASON)).transpose()?;
    Ok(text.filter(|text| !text.is_empty()))
}

impl Ledger {
    pub fn revision(&self, id: &RevisionId) -> Result<&Revision> {
        self.position(id).map(|at| &self.revisions[at])
    }

    fn position(&self, id: &RevisionId) -> Result<usize> {
        let found = self.revisions.iter().position(|it| it.id == *id);
        found.ok_or_else(|| Error::no_revision(&self.skill.id, id))
    }

    fn is_default(&self, id: &RevisionId) -> bool {
        self.skill.default_revision.as_ref() == Some(id)
    }

    pub fn edit(&mut self, edit: &Edit) -> Result<()> {
        let only_moves = edit.state.is_some_and(|state| *edit == Edit::move_to(state));
        let skill = &mut self.skill;
        if !only_moves {
            permit(&skill.summary(), Action::Edit)?;
        }
        if edit.draft && !skill.draft {
            let message =
                format!("{} is {}, and only a new skill can be a DRAFT", skill.id, skill.state);
            return Err(Error::refused(message).with_hint("disable it instead"));
        }
        skill.describe(edit)?;
        skill.scanning = edit.scanning.unwrap_or(skill.scanning);
        match &edit.default_revision {
            Some(Some(id)) => self.make_default(id)?,
            Some(None) => self.clear_default(),
            None => {}
        }
        if self.skill.scanning == ScanPolicy::Blocking && self.skill.default_findings.would_block {
            let message = format!("the scan would block the default revision of {}", self.skill.id);
            return Err(
                Error::refused(message).with_hint("make another revision the default first")
            );
        }
        if let Some(state) = edit.state {
            self.move_to(state)?;
        }
        self.explain_deprecation(edit)
    }

    fn move_to(&mut self, state: State) -> Result<()> {
        // On its way to its end, a copy must not be served for a moment.
        let goes_directly = self.by.is_copying && state == State::Decommissioned;
        let action = if goes_directly { Action::Delete } else { Action::MoveTo(state) };
        permit(&self.skill.summary(), action)?;
        if let Some(default) = self.skill.default_revision.clone()
            && state.is_served()
        {
            self.release(&default, None)?;
        }
        self.enter(state);
        Ok(())
    }

    fn explain_deprecation(&mut self, edit: &Edit) -> Result<()> {
        let skill = &mut self.skill;
        let names_successor = matches!(edit.replaced_by, Some(Some(_)));
        let takes_them = skill.state == State::Deprecated
            || (self.by.is_copying && skill.state == State::Decommissioned);
        if (edit.deprecation_reason.is_some() || names_successor) && !takes_them {
            return Err(Error::invalid(
                "a reason or a replacement can be given only to a deprecated skill",
            ));
        }
        if edit.deprecation_reason.is_some() {
            skill.deprecation_reason = reason(edit.deprecation_reason.as_ref())?;
        }
        match &edit.replaced_by {
            Some(Some(id)) if *id == skill.id => {
                return Err(Error::invalid("a skill cannot replace itself"));
            }
            Some(successor) => skill.replaced_by = successor.clone(),
            None => {}
        }
        Ok(())
    }

    /// It needs the revision that the summary names as the previous default.
    pub fn roll_back(&mut self) -> Result<()> {
        permit(&self.skill.summary(), Action::RollBack)?;
        let Some(previous) = self.skill.earlier_defaults.pop() else { return Ok(()) };
        self.skill.require_usable(self.revision(&previous)?)?;
        self.release(&previous, None)?;
        self.mark_default_rolled_back();
        self.point_at(&previous)
    }

    /// To take back the default, it needs the earlier defaults too.
    pub fn rule(&mut self, ruling: &Ruling) -> Result<()> {
        permit(&self.skill.summary(), ruling.action())?;
        let id = &ruling.revision;
        let reason = reason(ruling.reason.as_ref())?;
        match (self.revision(id)?.release, ruling.release) {
            (_, Release::Released) => return self.approve(ruling, reason),
            (Release::Released | Release::Withdrawn, Release::Rejected) => {
                let name = format!("{}@{id}", self.skill.id);
                return Err(Error::refused(format!(
                    "{name} has been released, so it is too late to reject it"
                ))
                .with_hint(format!("`skillreg withdraw {name} --reason TEXT` takes it back")));
            }
            (_, Release::Rejected | Release::Withdrawn) if reason.is_none() => {
                return Err(Error::invalid("give a reason; those whom it concerns are shown it"));
            }
            (Release::Waiting, Release::Waiting) => return Ok(()),
            _ => {}
        }
        let at = self.position(id)?;
        let standing = self.revisions[at].decision.as_ref().map(|it| (&it.reason, it.is_copied));
        if self.revisions[at].release == ruling.release
            && standing == Some((&reason, self.by.is_copying))
        {
            return Ok(());
        }
        // A disabled skill may have a default that waits, as a new one does.
        if ruling.release == Release::Waiting && !self.skill.state.is_served() {
            self.forget_earlier(id);
        } else {
            self.take_out_of_service(id)?;
        }
        self.set_release(at, ruling.release, reason);
        self.regain_default(id)
    }

    fn approve(&mut self, ruling: &Ruling, reason: Option<String>) -> Result<()> {
        let id = &ruling.revision;
        self.release(id, reason)?;
        if ruling.serve {
            return self.serve(id);
        }
        if ruling.is_rolled_back && !self.is_default(id) {
            let (at, decision) = (self.position(id)?, self.by.decision(None));
            self.revisions[at].rolled_back.get_or_insert(decision);
            // A copy goes through the earlier defaults itself.
            if !self.by.is_copying {
                self.forget_earlier(id);
            }
        }
        self.regain_default(id)
    }

    /// Whoever reviews `twin` must hear that its content has just been taken back as `decided`.
    pub fn warn_of(&mut self, decided: &Revision, twin: &RevisionId) -> Result<()> {
        let at = self.position(twin)?;
        if *twin != decided.id && !self.by.is_copying && decided.release != Release::Released {
            self.revisions[at].objection = decided.warning_to_twins();
        }
        Ok(())
    }

    /// Takes in a revision that is new, or is back from the bin.
    pub fn add(&mut self, revision: Revision) {
        self.skill.waiting += u32::from(revision.release == Release::Waiting);
        self.revisions.push(revision);
    }

    /// Lets go of a revision that is being deleted. It stays among the revisions, for its record.
    pub fn remove(&mut self, id: &RevisionId) -> Result<()> {
        permit(&self.skill.summary(), Action::Edit)?;
        let was_waiting = self.revision(id)?.release == Release::Waiting;
        self.skill.waiting = self.skill.waiting.saturating_sub(was_waiting.into());
        self.let_go(id);
        Ok(())
    }

    /// Forgets a revision. If that was the default, the skill has none and is not served.
    pub fn let_go(&mut self, id: &RevisionId) {
        self.forget_earlier(id);
        if self.is_default(id) {
            let Skill { state, deprecation_reason, replaced_by, .. } = self.skill.clone();
            self.drop_default();
            self.skill.lost_default =
                Some(LostDefault { revision: id.clone(), state, deprecation_reason, replaced_by });
        }
    }

    /// If the skill lost its default with this revision, and nothing was decided since, it is as it was.
    pub fn regain_default(&mut self, id: &RevisionId) -> Result<()> {
        let revision = self.revision(id)?;
        let is_fit = self.skill.require_usable(revision).is_ok();
        let is_released = revision.release == Release::Released;
        let is_its = |lost: &mut LostDefault| {
            lost.revision == *id && is_fit && (is_released || !lost.state.is_served())
        };
        let Some(lost) = self.skill.lost_default.take_if(is_its) else { return Ok(()) };
        // A copy says itself what is to be served.
        if self.by.is_copying {
            return Ok(());
        }
        self.point_at(id)?;
        if lost.state.is_served() {
            self.enter(lost.state);
            self.skill.deprecation_reason = lost.deprecation_reason;
            self.skill.replaced_by = lost.replaced_by;
        }
        Ok(())
    }

    /// Releases again what `deletion` took out of service, and has been uploaded anew since.
    pub fn restore_releases(&mut self, deletion: i64) {
        for at in 0..self.revisions.len() {
            if self.revisions[at].released_until == Some(deletion) {
                self.set_release(at, Release::Released, None);
            }
        }
    }

    /// A deprecated skill is served already, and keeps its notice.
    pub(super) fn serve(&mut self, id: &RevisionId) -> Result<()> {
        self.make_default(id)?;
        if self.skill.state == State::Disabled {
            self.enter(State::Active);
        }
        Ok(())
    }

    /// Refuses a release that is not this person's to make.
    pub(super) fn require_power_over(&self, revision: &Revision) -> Result<()> {
        let why = match self.by.power {
            Power::Nobodys => "a proposer releases nothing",
            _ if revision.release == Release::Released => return Ok(()),
            Power::OtherPeoples if revision.author == self.by.name => {
                "this project requires review, so nobody releases their own upload"
            }
            _ => return Ok(()),
        };
        let command =
            format!("skillreg review approve {}@{} --activate", self.skill.id, revision.id);
        Err(Error::new(Code::PermissionDenied, why)
            .with_hint(format!("someone else can run: {command}")))
    }

    pub(super) fn release(&mut self, id: &RevisionId, reason: Option<String>) -> Result<()> {
        let at = self.position(id)?;
        self.require_power_over(&self.revisions[at])?;
        if self.revisions[at].release != Release::Released {
            self.set_release(at, Release::Released, reason);
        }
        Ok(())
    }

    fn set_release(&mut self, at: usize, release: Release, reason: Option<String>) {
        let revision = &mut self.revisions[at];
        let [was_waiting, waits] =
            [revision.release, release].map(|it| u32::from(it == Release::Waiting));
        self.skill.waiting = (self.skill.waiting + waits).saturating_sub(was_waiting);
        revision.release = release;
        revision.decision = Some(self.by.decision(reason));
        revision.objection = None;
        revision.released_until = None;
        revision.rolled_back.take_if(|_| release == Release::Waiting);
        if self.is_default(&self.revisions[at].id) {
            self.note_proposer(at);
        }
    }

    fn note_proposer(&mut self, default: usize) {
        let revision = &self.revisions[default];
        let is_unreleased = matches!(revision.release, Release::Waiting | Release::Rejected);
        self.skill.proposed_by = is_unreleased.then(|| revision.author.clone());
    }

    fn make_default(&mut self, id: &RevisionId) -> Result<()> {
        self.skill.require_usable(self.revision(id)?)?;
        // To choose an older one that still waited is to go on, not back.
        let was_released = self.revision(id)?.release == Release::Released;
        self.release(id, None)?;
        if let Some(old) = self.skill.default_revision.clone()
            && old != *id
        {
            if was_released && self.revision(id)?.is_older_than(self.revision(&old)?) {
                self.mark_default_rolled_back();
            }
            self.remember_default();
        }
        self.point_at(id)
    }

    fn clear_default(&mut self) {
        if self.skill.default_revision.is_some() {
            self.mark_default_rolled_back();
            self.remember_default();
            self.drop_default();
        }
    }

    fn released_default(&mut self) -> Option<&mut Revision> {
        let default = self.skill.default_revision.as_ref()?;
        self.revisions.iter_mut().find(|it| it.id == *default && it.release == Release::Released)
    }

    /// A rollback never leads to a revision that nobody released.
    fn remember_default(&mut self) {
        let default = self.released_default().map(|it| it.id.clone());
        self.skill.earlier_defaults.extend(default);
    }

    fn mark_default_rolled_back(&mut self) {
        let decision = self.by.decision(None);
        if let Some(default) = self.released_default() {
            default.rolled_back = Some(decision);
        }
    }

    fn take_out_of_service(&mut self, id: &RevisionId) -> Result<()> {
        self.forget_earlier(id);
        if !self.is_default(id) || self.skill.state == State::Decommissioned {
            return Ok(());
        }
        let Some(fallback) = self.fallback_from(id) else {
            self.let_go(id);
            return Ok(());
        };
        let earlier = &mut self.skill.earlier_defaults;
        earlier.truncate(earlier.iter().rposition(|it| *it == fallback).unwrap_or(0));
        self.point_at(&fallback)
    }

    /// The latest earlier default in the ledger that nobody has taken back, and that has other content.
    fn fallback_from(&self, id: &RevisionId) -> Option<RevisionId> {
        let gone = self.revision(id).ok()?;
        let earlier = self.skill.earlier_defaults.iter().rev().flat_map(|id| self.revision(id));
        let mut fit = earlier.filter(|it| {
            it.release == Release::Released
                && it.rolled_back.is_none()
                && !it.has_content_of(gone)
                && self.skill.require_usable(it).is_ok()
        });
        fit.next().map(|it| it.id.clone())
    }

    fn forget_earlier(&mut self, id: &RevisionId) {
        self.skill.earlier_defaults.retain(|earlier| earlier != id);
        self.tidy_earlier_defaults();
    }

    /// A skill that was never served has not been stopped by this.
    fn drop_default(&mut self) {
        if self.skill.state.is_served() {
            self.enter(State::Disabled);
        }
        self.skill.draft = false;
        self.take_on(None);
    }

    /// Its callers see to it that a served skill gets a released revision.
    pub(super) fn point_at(&mut self, id: &RevisionId) -> Result<()> {
        let at = self.position(id)?;
        self.revisions[at].rolled_back = None;
        self.take_on(Some(at));
        self.note_proposer(at);
        Ok(())
    }

    fn take_on(&mut self, default: Option<usize>) {
        let (skill, revision) = (&mut self.skill, default.map(|at| &self.revisions[at]));
        skill.default_revision = revision.map(|revision| revision.id.clone());
        skill.front_matter = revision.map(|revision| revision.front_matter.clone());
        skill.default_findings = DefaultFindings {
            count: revision.map_or(0, |it| it.findings.len()),
            would_block: revision.is_some_and(|it| it.blocking_finding().is_some()),
        };
        skill.size_bytes = revision.map_or(0, |it| it.size_bytes);
        skill.counts = revision.map(|it| it.counts).unwrap_or_default();
        if let Some(origin) = revision.and_then(|it| it.origin.as_ref()) {
            skill.source = origin.repository();
        }
        skill.lost_default = None;
        skill.follow_front_matter();
        self.tidy_earlier_defaults();
    }

    fn enter(&mut self, state: State) {
        let skill = &mut self.skill;
        // A person's disable takes the place of a copied one, and nothing takes the place of that.
        let stands = |it: &mut Decision| !it.is_copied || self.by.is_copying;
        skill.disabled = match state {
            State::Disabled => skill.disabled.take_if(stands).or(Some(self.by.decision(None))),
            _ => None,
        };
        skill.state = state;
        skill.draft = false;
        skill.lost_default = None;
        if matches!(state, State::Active | State::Disabled) {
            skill.deprecation_reason = None;
            skill.replaced_by = None;
        }
    }

    /// Every rollback must lead somewhere else than where it starts.
    fn tidy_earlier_defaults(&mut self) {
        let Skill { earlier_defaults: earlier, default_revision, .. } = &mut self.skill;
        earlier.dedup();
        earlier.pop_if(|last| Some(&*last) == default_revision.as_ref());
        earlier.drain(..earlier.len().saturating_sub(MAX_ROLLBACKS));
    }
}
