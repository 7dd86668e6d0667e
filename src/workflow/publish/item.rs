//! One package of a run, and what becomes of it.

use std::path::PathBuf;

use super::options::Options;
use crate::blocking;
use crate::model::{
    ChangeKind, Digest, Error, Finding, Origin, Result, Revision, RevisionState, Rule, Skill,
    SkillId,
};
use crate::package::{Package, Report};
use crate::registry::Registry;
use crate::workflow::discover::Claim;
use crate::workflow::upstream::Snapshot;

/// One package on its way, or at its end.
#[derive(Clone, Debug)]
pub struct Item {
    pub path: PathBuf,
    /// A refusal by the registry is among its findings.
    pub report: Report,
    pub origin: Option<Origin>,
    /// Absent if the package has no usable name.
    pub id: Option<SkillId>,
    /// `Created`, `Revised` or `Unchanged`: what is to happen, or did. Absent if it is refused or has failed.
    pub effect: Option<ChangeKind>,
    /// Why it could not be carried out, as opposed to being refused.
    pub failure: Option<Error>,
    /// The skill before the upload, and afterwards as the upload left it.
    pub skill: Option<Skill>,
    /// The revision that has this content, once there is one.
    pub revision: Option<Revision>,
    /// It may be so even if its content is unchanged.
    pub has_changed_skill: bool,
    /// Why it is not served, though that was asked for.
    pub withheld: Option<Error>,
    /// An earlier package of this run has the same name and content, and goes in its place.
    pub repeats: bool,
}

impl Item {
    pub(super) fn new(path: PathBuf, report: Report, claim: Claim, options: &Options) -> Self {
        let name = report.package.as_ref().map(|it| &it.front_matter().name);
        let id = name.map(|name| options.id.as_ref().unwrap_or(name)).map(|name| {
            match &options.provenance {
                Some(provenance) => Ok(SkillId::first_party(&provenance.publisher, name)),
                None => SkillId::private(name),
            }
        });
        let mut item = Self {
            path,
            report,
            origin: None,
            id: id.clone().and_then(Result::ok),
            effect: id.as_ref().map(|_| ChangeKind::Unchanged),
            failure: None,
            skill: None,
            revision: None,
            withheld: None,
            has_changed_skill: false,
            repeats: claim == Claim::Repeats,
        };
        match (id, claim) {
            (Some(Err(error)), _) => item.refuse(Rule::Refused, error),
            (Some(Ok(_)), Claim::Refused(error)) => item.refuse(Rule::NameTaken, error),
            _ => {}
        }
        item
    }

    /// Makes it one of a commit.
    pub(super) fn within(mut self, snapshot: &Snapshot) -> Self {
        let origin = snapshot.origin_of(&self.path);
        if snapshot.adaptation.prefix.is_some() {
            self.report.findings.retain(|it| it.rule != Rule::NameUnlikeFolder);
        }
        self.report.findings.iter_mut().for_each(|it| it.message = snapshot.shown(&it.message));
        if let Some(refusal) = snapshot.refusal_of(&self.path).cloned().or(origin.check().err()) {
            // Only a part of it was unpacked, so the rest of what was found is beside the point.
            self.report.findings.retain(|it| it.is_error() && snapshot.adaptation.prefix.is_some());
            self.refuse(Rule::Refused, refusal);
        }
        Self { origin: Some(origin), ..self }
    }

    pub(super) fn refuse(&mut self, rule: Rule, error: Error) {
        let findings = match error.findings.is_empty() {
            true => vec![Finding::of_error(rule, error)],
            false => error.findings.into_iter().filter(Finding::is_error).collect(),
        };
        self.report.findings.splice(0..0, findings);
        (self.effect, self.revision) = (None, None);
    }

    pub(super) fn settle(mut self, result: Result<()>) -> Self {
        match result {
            Err(error) if error.may_be_an_outage() => {
                (self.effect, self.revision, self.failure) = (None, None, Some(error))
            }
            Err(error) => self.refuse(Rule::Refused, error),
            Ok(()) => {}
        }
        self
    }

    pub(super) fn is_to_be_sent(&self) -> bool {
        self.effect.is_some() && !self.repeats
    }

    /// Google keeps no content digest, but packing is repeatable, so the archives' hashes will do.
    pub(super) async fn is_held_by(
        &self,
        registry: &dyn Registry,
        revision: &Revision,
    ) -> Result<bool> {
        let (Some(id), Some(package)) = (&self.id, &self.report.package) else { return Ok(false) };
        let sha256 = match revision {
            _ if revision.state != RevisionState::Active => return Ok(false),
            Revision { content_digest: Some(digest), .. } => {
                return Ok(digest == package.content_digest());
            }
            Revision { sha256: None, .. } => registry.revision(id, &revision.id).await?.sha256,
            _ => revision.sha256.clone(),
        };
        let package = package.clone();
        Ok(sha256 == Some(Digest::of(&blocking(move || package.archive()).await?)))
    }

    /// Its package, unless it was refused or has failed.
    pub fn package(&self) -> Result<&Package> {
        let package = self.report.package.as_ref().filter(|_| self.effect.is_some());
        package.ok_or_else(|| match (&self.failure, self.report.findings.first()) {
            (Some(failure), _) => failure.clone(),
            (_, Some(first)) if first.rule == Rule::Refused => {
                Error::refused(first.message.clone())
            }
            _ => Error::with_findings(
                "package",
                self.report.findings.iter().filter(|it| it.is_error()).cloned().collect(),
            ),
        })
    }

    /// `created`, `revised`, `unchanged`, `refused` or `failed`.
    pub fn outcome(&self) -> &'static str {
        self.effect
            .map_or(if self.failure.is_some() { "failed" } else { "refused" }, ChangeKind::as_str)
    }

    /// What its uploader should know of why it is not served.
    pub fn warning(&self) -> Option<Error> {
        let (id, revision) = self.id.as_ref().zip(self.revision.as_ref())?;
        let name = format!("{id}@{}", revision.id);
        match (&self.withheld, revision.taken_back(), &revision.objection) {
            (Some(why), ..) => Some(why.clone().in_field(&format!("{name} is not served"))),
            (_, Some((word, decision)), _) => {
                Some(Error::refused(format!("{name} was {word}{}", decision.particulars())))
            }
            (.., objection) => {
                let namesake = || self.skill.as_ref()?.namesake(revision.origin.as_ref());
                objection.clone().or_else(namesake).map(|it| Error::refused(it).in_field(&name))
            }
        }
    }

    /// Whether consumers get this content when they ask for the skill.
    pub fn is_served(&self) -> bool {
        let (Some(skill), Some(revision)) = (&self.skill, &self.revision) else { return false };
        skill.state.is_served() && skill.default_revision.as_ref() == Some(&revision.id)
    }
}
