//! The work on one skill: what to fetch, and what to ask of the installer.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::fetch::{Fetched, Sources, fetch, fetch_locked, withdrawal_of};
use super::following::linked;
use super::installer::{Installer, Placed, Placing, in_the_way};
use super::lockfile::{Locked, Skills, mismatch};
use super::outcome::{Choice, InstallOutcome, Installed};
use super::strays::Stray;
use crate::blocking;
use crate::model::{Digest, Error, Result, RevisionId, SkillId, SkillName, SkillRef};
use crate::registry::{About, SharedRegistry};
use crate::workflow::resolve;

/// A skill whose unmanaged copies are to give way to one that is installed.
#[derive(Clone)]
pub struct Adoption {
    pub name: SkillName,
    pub strays: Vec<Stray>,
    /// Claude Code loads one of them.
    pub claude_code: bool,
    /// Absent if the lockfile has their content already.
    pub holder: Option<Holder>,
}

/// The revision that has an adopted skill's content.
#[derive(Clone)]
pub struct Holder {
    pub id: SkillId,
    pub revision: RevisionId,
    pub content: Digest,
    pub is_pinned: bool,
}

pub(super) enum Step {
    Adopt(SharedRegistry, Holder, bool),
    Install(SharedRegistry, SkillRef, Option<bool>),
    /// A member of a followed set, which is not installed.
    Join(SharedRegistry, SkillId, bool),
    /// It was installed for these sets only, and is in none now.
    Leave(SkillName, Locked),
    /// The lockfile has lost it, and its folder has work of the user's.
    Linger(SkillName, Locked),
    Sync(Option<SharedRegistry>, SkillName, Locked),
    Upgrade(SkillName, Locked),
    Uninstall(SkillName, Locked),
}

pub(super) struct Run {
    pub installer: Arc<Installer>,
    pub sources: Arc<Sources>,
    pub before: Skills,
    /// The folders that go if their skill is placed under another name.
    pub earlier_names: Skills,
    /// What gives way to each skill that is adopted.
    pub strays: HashMap<SkillName, Vec<Stray>>,
    /// The folders that this run has dealt with.
    pub claimed: Mutex<HashMap<SkillName, String>>,
}

/// By its folder's name, or else by any form of its ID.
pub(super) fn installed<'a>(skills: &'a Skills, text: &str) -> Result<(&'a SkillName, &'a Locked)> {
    let ids: Vec<SkillId> = text
        .parse::<SkillRef>()
        .ok()
        .filter(|it| it.revision.is_none())
        .map(|it| it.candidates)
        .unwrap_or_default();
    let by_name = text.parse::<SkillName>().ok().and_then(|name| skills.get_key_value(&name));
    by_name.or_else(|| skills.iter().find(|(_, locked)| ids.contains(&locked.id))).ok_or_else(
        || {
            let near = crate::text::nearest(text, skills.keys().map(SkillName::as_str));
            Error {
                hint: near.map(|name| format!("did you mean {name}?")),
                ..Error::not_found("it is not in the lockfile")
            }
        },
    )
}

impl Run {
    /// The skill, and then its earlier names. Empty if an earlier step has done the very same.
    pub async fn take(&self, step: Step) -> Result<Vec<Installed>> {
        let choice = match &step {
            Step::Install(..) | Step::Adopt(..) => Some(Choice::Wanted),
            Step::Uninstall(name, _) if self.before.contains_key(name) => Some(Choice::Unwanted),
            _ => None,
        };
        let mut ended = self.carry_out(step).await?;
        if let Some(skill) = ended.first_mut() {
            skill.choice = skill.choice.or(choice);
        }
        Ok(ended)
    }

    async fn carry_out(&self, step: Step) -> Result<Vec<Installed>> {
        let site = &self.installer.site;
        match step {
            Step::Install(registry, reference, claude_code) => {
                let elsewhere = |error: Error| match installed(&self.before, &reference.to_string())
                {
                    Ok((_, it)) if it.registry != site.address_of(registry.about()) => error
                        .with_hint(format!(
                            "the lockfile has it from another registry: add --registry {}",
                            it.registry
                        )),
                    _ => error,
                };
                let id = resolve(&*registry, &reference).await.map_err(elsewhere)?.id;
                let fetched = fetch(&*registry, &id, reference.revision.as_ref()).await?;
                let is_pinned = reference.revision.is_some();
                let locked = self.lock(registry.about(), id, &fetched, is_pinned, claude_code);
                self.place(fetched, locked, false, None).await
            }
            // That the registry gives the content back is what makes it safe to remove the copies.
            Step::Adopt(registry, Holder { id, revision, content, is_pinned }, claude_code) => {
                let fetched = fetch(&*registry, &id, Some(&revision)).await?;
                if *fetched.package.content_digest() != content {
                    return Err(mismatch(
                        "content digest",
                        &content,
                        fetched.package.content_digest(),
                    ));
                }
                let locked =
                    self.lock(registry.about(), id, &fetched, is_pinned, Some(claude_code));
                self.place(fetched, locked, false, None).await
            }
            Step::Join(registry, id, claude_code) => {
                let fetched = fetch(&*registry, &id, None).await?;
                let locked = self.lock(registry.about(), id, &fetched, false, Some(claude_code));
                self.join(fetched, locked).await
            }
            Step::Linger(name, locked) => {
                let note = format!(
                    "{name} has left the lockfile, and stays since it has changes or settings of yours"
                );
                let mut ended = self.keep(name, locked, InstallOutcome::Kept).await?;
                ended.iter_mut().filter(|it| it.withdrawal.is_none()).for_each(|it| {
                    it.stays_out = true;
                    it.notes.push(note.clone());
                });
                Ok(ended)
            }
            Step::Leave(name, locked) => self.leave(name, locked).await,
            Step::Sync(source, name, locked) => self.sync(source, name, locked).await,
            Step::Upgrade(name, locked) if locked.pinned => {
                self.keep(name, locked, InstallOutcome::Pinned).await
            }
            Step::Upgrade(name, locked) => self.upgrade(name, locked).await,
            Step::Uninstall(name, locked) => self.uninstall(name, locked).await,
        }
    }

    async fn uninstall(&self, name: SkillName, locked: Locked) -> Result<Vec<Installed>> {
        let installer = self.installer.clone();
        if self.claim(&name, "").is_some() {
            return Ok(Vec::new());
        }
        blocking(move || {
            let notes = installer.remove(&name, &locked)?;
            Ok(vec![Installed { notes, ..Installed::new(name, InstallOutcome::Removed, locked) }])
        })
        .await
    }

    /// If the user has the same content already, in their own way, the set leaves it to them.
    async fn join(&self, fetched: Fetched, locked: Locked) -> Result<Vec<Installed>> {
        let name = fetched.package.front_matter().name.clone();
        let mut ended =
            match self.before.get(&name).filter(|it| it.content_digest == locked.content_digest) {
                Some(_) => vec![Installed {
                    stays_out: true,
                    ..Installed::new(name, InstallOutcome::Unchanged, locked)
                }],
                None => self.place(fetched, locked, false, None).await?,
            };
        ended
            .iter_mut()
            .filter(|it| it.stays_out)
            .for_each(|it| it.choice = Some(Choice::Unwanted));
        Ok(ended)
    }

    /// What the user has put work into stays, unless it was withdrawn.
    async fn leave(&self, name: SkillName, locked: Locked) -> Result<Vec<Installed>> {
        let refusal = match self.uninstall(name.clone(), locked.clone()).await {
            Err(refusal) if refusal.can_be_forced => refusal,
            ended => return ended,
        };
        let mut ended = self.keep(name, locked, InstallOutcome::Kept).await?;
        for it in ended.iter_mut().filter(|it| it.withdrawal.is_none()) {
            it.choice = Some(Choice::Wanted);
            it.notes.push(format!(
                "{} is in no followed set now, and stays because {refusal}",
                it.name
            ));
        }
        Ok(ended)
    }

    /// Its text digest is filled in when it is placed.
    fn lock(
        &self,
        about: &About,
        id: SkillId,
        fetched: &Fetched,
        pinned: bool,
        claude_code: Option<bool>,
    ) -> Locked {
        let before = self.before.get(&fetched.package.front_matter().name);
        Locked {
            registry: self.installer.site.address_of(about),
            project: about.scope.project.clone(),
            location: about.scope.location.clone(),
            id,
            revision: fetched.revision.id.clone(),
            pinned,
            claude_code: linked(before.map(|it| it.claude_code), claude_code),
            sha256: fetched.sha256.clone(),
            content_digest: fetched.package.content_digest().clone(),
            text_digest: fetched.sha256.clone(),
            sets: Default::default(),
            by_itself: false,
        }
    }

    async fn sync(
        &self,
        chosen: Option<SharedRegistry>,
        name: SkillName,
        locked: Locked,
    ) -> Result<Vec<Installed>> {
        let site = &self.installer.site;
        let is_chosen = chosen.is_some();
        let source = match chosen {
            Some(source) => source,
            None => self.sources.of(site, &locked).await?,
        };
        let is_its_own = !is_chosen || site.address_of(source.about()) == locked.registry;
        let fetched = fetch_locked(&*source, &locked, is_its_own).await;
        let withdrawal = match &fetched {
            Err(error) if error.is_withdrawal => Some(error.clone()),
            Err(error) if error.may_be_an_outage() => None,
            _ if is_its_own => {
                self.withdrawal_in_folder(&source, &name, &locked, Some(&locked)).await?
            }
            _ => None,
        };
        match (fetched, withdrawal) {
            (Err(_), Some(withdrawal)) => self.take_out(name, locked, withdrawal).await,
            (Err(error), None) => {
                Err(if is_chosen { error } else { Sources::explain(error, &locked.registry) })
            }
            (Ok(fetched), withdrawal) => match &fetched.package.front_matter().name {
                own if *own == name => {
                    let placed =
                        self.place(fetched, locked.clone(), true, withdrawal.clone()).await;
                    self.or_take_out(placed, name, locked, withdrawal).await
                }
                own => Err(Error::refused(format!("the locked revision is named {own}"))),
            },
        }
    }

    async fn upgrade(&self, name: SkillName, old: Locked) -> Result<Vec<Installed>> {
        let source = self.sources.of(&self.installer.site, &old).await?;
        let fetched = match fetch(&*source, &old.id, None).await {
            Ok(fetched) => fetched,
            Err(error) if error.may_be_an_outage() => {
                return Err(Sources::explain(error, &old.registry));
            }
            Err(error) => {
                let withdrawal = self.withdrawal_in_folder(&source, &name, &old, None).await?;
                return self.take_out(name, old, withdrawal.ok_or(error)?).await;
            }
        };
        let locked = Locked {
            revision: fetched.revision.id.clone(),
            sha256: fetched.sha256.clone(),
            content_digest: fetched.package.content_digest().clone(),
            ..old.clone()
        };
        let withdrawal = self.withdrawal_in_folder(&source, &name, &old, Some(&locked)).await?;
        let has_news = locked != old || withdrawal.is_some();
        match self.place(fetched, locked, false, withdrawal.clone()).await {
            Err(edits) if edits.can_be_forced && !has_news => Ok(vec![Installed {
                notes: vec![edits.message],
                ..Installed::new(name, InstallOutcome::Unchanged, old)
            }]),
            placed => self.or_take_out(placed, name, old, withdrawal).await,
        }
    }

    /// What was withdrawn must go, even if its successor could not be put in its place.
    async fn or_take_out(
        &self,
        placed: Result<Vec<Installed>>,
        name: SkillName,
        old: Locked,
        withdrawal: Option<Error>,
    ) -> Result<Vec<Installed>> {
        match (placed, withdrawal) {
            (Err(error), Some(withdrawal)) => {
                let mut ended = self.take_out(name, old, withdrawal).await?;
                ended.iter_mut().for_each(|it| it.notes.push(error.message.clone()));
                Ok(ended)
            }
            (placed, _) => placed,
        }
    }

    /// Leaves it as it is, with this outcome, unless its revision was withdrawn.
    async fn keep(
        &self,
        name: SkillName,
        locked: Locked,
        outcome: InstallOutcome,
    ) -> Result<Vec<Installed>> {
        let ask = async {
            let source = self.sources.of(&self.installer.site, &locked).await?;
            self.withdrawal_in_folder(&source, &name, &locked, None).await
        };
        let notes = match ask.await {
            Ok(Some(withdrawal)) => return self.take_out(name, locked, withdrawal).await,
            Ok(None) => Vec::new(),
            Err(error) => vec![format!("whether {name} was withdrawn is not known: {error}")],
        };
        Ok(vec![Installed { notes, ..Installed::new(name, outcome, locked) }])
    }

    /// Why what the folder may hold was withdrawn: the locked revision or, after a pull, an earlier one.
    /// `served` has just been fetched, and so was not.
    async fn withdrawal_in_folder(
        &self,
        source: &SharedRegistry,
        name: &SkillName,
        locked: &Locked,
        served: Option<&Locked>,
    ) -> Result<Option<Error>> {
        let placed = self
            .installer
            .last_placed(name)
            .filter(|it| it.is_same_skill(locked) && it.revision != locked.revision);
        for held in placed.into_iter().chain([locked]) {
            if served.is_none_or(|it| it.revision != held.revision)
                && let Some(withdrawal) = withdrawal_of(&**source, held).await?
            {
                return Ok(Some(withdrawal));
            }
        }
        Ok(None)
    }

    async fn take_out(
        &self,
        name: SkillName,
        locked: Locked,
        withdrawal: Error,
    ) -> Result<Vec<Installed>> {
        let installer = self.installer.clone();
        blocking(move || {
            let notes = installer.take_out(&name, &locked)?;
            let ended = Installed::new(name, InstallOutcome::Withdrawn, locked);
            Ok(vec![Installed { notes, withdrawal: Some(withdrawal.message), ..ended }])
        })
        .await
    }

    /// Takes a folder for `label`, unless it is taken: then it says for what.
    fn claim(&self, name: &SkillName, label: &str) -> Option<String> {
        let mut claimed = self.claimed.lock().unwrap_or_else(PoisonError::into_inner);
        claimed.get(name).cloned().or_else(|| claimed.insert(name.clone(), label.to_owned()))
    }

    /// The text digest of `locked` is checked if `is_exact`, and otherwise filled in.
    /// `withdrawal` is that of what the folder holds.
    async fn place(
        &self,
        fetched: Fetched,
        mut locked: Locked,
        is_exact: bool,
        withdrawal: Option<Error>,
    ) -> Result<Vec<Installed>> {
        let Fetched { package, weight, deprecation, waiting, mut findings, blocked, .. } = fetched;
        let name = package.front_matter().name.clone();
        let before = self.before.get(&name).cloned();
        let label = format!("{}@{}", locked.id, locked.revision);
        let first = self.claim(&name, &label);
        if first.as_ref() == Some(&label) {
            return Ok(Vec::new());
        }
        if let Some(first) = first {
            return Err(Error::refused(format!("{first} goes into the folder {name} too"))
                .with_hint("install one of them"));
        }
        if !is_exact && before.as_ref().is_none_or(|it| it.content_digest != locked.content_digest)
        {
            blocked.map_or(Ok(()), |it| self.installer.unless_forced(it))?;
        }
        match &before {
            Some(before) if before.content_digest == locked.content_digest => {}
            Some(other) if !other.is_same_skill(&locked) => {
                let message = format!(
                    "{name} is installed already, as {} from {} ({})",
                    other.id,
                    other.registry,
                    other.scope()
                );
                self.installer.unless_forced(in_the_way(message, "uninstall that one first"))?;
            }
            Some(before) if before.revision == locked.revision => {
                self.installer.unless_forced(in_the_way(
                    format!("{label} no longer has the content that was locked"),
                    "the registry was restored or altered",
                ))?;
            }
            _ => {}
        }
        let is_earlier = |(old, it): &(&SkillName, &Locked)| {
            it.is_same_skill(&locked) && self.claim(old, &label).is_none()
        };
        let renamed: Skills = self
            .earlier_names
            .iter()
            .filter(is_earlier)
            .map(|(old, it)| (old.clone(), it.clone()))
            .collect();
        let installer = self.installer.clone();
        let strays = self.strays.get(&name).cloned().unwrap_or_default();
        blocking(move || {
            let placing = Placing {
                package: &package,
                before: before.as_ref(),
                renamed: &renamed,
                is_exact,
                is_withdrawn: withdrawal.is_some(),
                strays: &strays,
            };
            let Placed { is_written, is_authors, notes } = installer.place(placing, &mut locked)?;
            findings.retain(|_| is_written);
            let outcome = match before {
                Some(before)
                    if before.revision != locked.revision || !before.is_same_skill(&locked) =>
                {
                    InstallOutcome::Replaced
                }
                Some(_) if !is_written => InstallOutcome::Unchanged,
                _ if is_authors => InstallOutcome::Unchanged,
                _ => InstallOutcome::Installed,
            };
            let withdrawal = withdrawal.map(|it| it.message);
            let settled = Installed {
                name,
                outcome,
                locked,
                deprecation,
                withdrawal,
                waiting,
                findings,
                notes,
                weight: Some(weight),
                stays_out: is_authors,
                choice: None,
            };
            let left = if is_authors { Skills::new() } else { renamed }.into_iter();
            Ok([settled]
                .into_iter()
                .chain(left.map(|(name, old)| Installed::new(name, InstallOutcome::Removed, old)))
                .collect())
        })
        .await
    }
}
