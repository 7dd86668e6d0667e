//! What becomes of an upload: which revision holds it, and whether it is released and served.

use super::{Error, Ledger, Release, Result, Revision, RevisionId, Skill, SkillId, Verdict};

/// A revision that has, or had, the content of an upload.
#[derive(Clone, Debug)]
pub enum Twin {
    Kept(Box<Revision>),
    Deleted {
        id: RevisionId,
        verdict: Option<Verdict>,
        /// It was not deleted by itself.
        went_with_skill: bool,
    },
}

/// What a skill has had of an upload's content.
#[derive(Clone, Debug, Default)]
pub struct Past {
    /// The one that was last decided on comes first.
    pub twins: Vec<Twin>,
    /// The skill's newest revision, whatever its content.
    pub newest: Option<RevisionId>,
}

/// What an upload asks for, and how it came.
#[derive(Clone, Copy, Debug, Default)]
pub struct Intake {
    pub serve: bool,
    /// It is to be released at once, as by one of Google's methods or a copy.
    pub releases: bool,
    /// It makes the skill.
    pub is_first: bool,
    /// Something was decided about the skill after it began.
    pub is_late: bool,
}

impl Past {
    fn kept(&self) -> impl Iterator<Item = &Revision> {
        self.twins
            .iter()
            .filter_map(|twin| if let Twin::Kept(it) = twin { Some(&**it) } else { None })
    }

    /// Present if the last decision about this content went against it. It says whether that was only copied.
    fn last_word(&self) -> Option<(String, bool)> {
        for twin in &self.twins {
            let revision = match twin {
                Twin::Deleted { id, verdict, .. } => {
                    let fate = verdict.as_ref().map_or("deleted".to_owned(), |it| {
                        format!("{}{}", it.release.word_against(), it.decision.particulars())
                    });
                    return Some((format!("{id} had this content, and was {fate}"), false));
                }
                Twin::Kept(revision) => revision,
            };
            match (revision.taken_back(), &revision.objection) {
                (Some((_, it)), _) => {
                    return revision.warning_to_twins().map(|text| (text, it.is_copied));
                }
                (None, Some(objection)) => return Some((objection.clone(), false)),
                (None, None) if revision.release == Release::Released => return None,
                (None, None) => {}
            }
        }
        None
    }

    pub fn waiting(&self) -> impl Iterator<Item = &Revision> {
        self.kept().filter(|it| it.release == Release::Waiting)
    }

    /// A rollback or an undelete does not choose what to serve, so it must not lead to content that was withdrawn under another ID.
    pub fn require_not_withdrawn(&self, skill: &SkillId, to: &RevisionId) -> Result<()> {
        let last = self.kept().find(|it| it.release != Release::Waiting);
        match last
            .filter(|it| it.release == Release::Withdrawn)
            .and_then(Revision::warning_to_twins)
        {
            Some(why) => Err(Error::refused(format!("that would serve {to}, but {why}"))
                .with_hint(format!("choose a revision: skillreg activate {skill}@REV"))),
            None => Ok(()),
        }
    }

    /// Whoever withdraws a revision must hear that its content can still be had under another ID.
    pub fn still_released(&self, skill: &SkillId, withdrawn: &RevisionId) -> Option<Error> {
        let others =
            self.kept().filter(|it| it.release == Release::Released && it.id != *withdrawn);
        let ids: Vec<&str> = others.map(|it| it.id.as_str()).collect();
        let command = format!("skillreg withdraw {skill}@{} --reason TEXT", ids.first()?);
        let error =
            Error::refused(format!("the same content is still released as {}", ids.join(", ")));
        Some(error.with_hint(format!("if the fault is in the content, run: {command}")))
    }

    pub fn is_taken_back(&self) -> bool {
        self.last_word().is_some()
    }

    /// What a new revision with this content is to carry.
    pub fn objection(&self) -> Option<String> {
        self.last_word().filter(|(_, is_copied)| !is_copied).map(|(text, _)| text)
    }

    /// The revision that an upload comes to, if it adds none. `named` is the ID that it asks for.
    pub fn holder(
        &self,
        skill: &Skill,
        named: Option<&RevisionId>,
        serve: bool,
    ) -> Option<&Revision> {
        let with_id = |id: Option<&RevisionId>| self.kept().find(|it| Some(&it.id) == id);
        if named.is_some() {
            let returns = self
                .twins
                .iter()
                .any(|it| matches!(it, Twin::Deleted { id, .. } if Some(id) == named));
            return with_id(self.newest.as_ref()).or(with_id(named)).filter(|_| !returns);
        }
        // A rerun that cannot be served should not add a revision each time.
        let is_blocked = self.is_taken_back() || (serve && skill.disabled.is_some());
        with_id(skill.default_revision.as_ref())
            .or(self.waiting().next())
            .or(if is_blocked { self.kept().next() } else { None })
            .or(with_id(self.newest.as_ref()).filter(|it| it.taken_back().is_none()))
    }
}

impl Ledger {
    /// Takes in an upload, whose content is in the revision `id`. It gives the reason if that
    /// was to be released or served, and is not.
    pub fn receive(
        &mut self,
        id: &RevisionId,
        intake: Intake,
        past: &Past,
    ) -> Result<Option<Error>> {
        let revision = self.revision(id)?.clone();
        if intake.is_first
            && revision.rolled_back.is_none()
            && self.skill.require_usable(&revision).is_ok()
        {
            self.point_at(id)?;
        }
        // A copy releases nothing that someone here has taken back.
        let is_contested = self.by.is_copying && revision.objection.is_some();
        if intake.releases && revision.release == Release::Waiting && !is_contested {
            if let Err(refusal) = self.require_power_over(&revision) {
                return Ok(Some(refusal));
            }
            self.release(id, None)?;
        }
        let is_served =
            self.skill.state.is_served() && self.skill.default_revision.as_ref() == Some(id);
        if !intake.serve || is_served {
            return Ok(None);
        }
        match self.obstacle(self.revision(id)?, intake, past) {
            Some(obstacle) => Ok(Some(obstacle)),
            None => self.serve(id).map(|()| None),
        }
    }

    fn obstacle(&self, revision: &Revision, intake: Intake, past: &Past) -> Option<Error> {
        let Skill { id: skill, disabled, default_revision, .. } = &self.skill;
        let is_default = default_revision.as_ref() == Some(&revision.id);
        let is_known = past.kept().any(|it| it.id == revision.id);
        let was_replaced = is_known
            && revision.release == Release::Released
            && !is_default
            && past.newest.as_ref() != Some(&revision.id);
        let why = match (past.last_word(), disabled) {
            (Some((objection, _)), _) if !intake.releases => objection,
            (_, Some(disabled)) if !past.twins.is_empty() => {
                format!(
                    "{skill} was disabled{}, and has had this content before",
                    disabled.particulars()
                )
            }
            _ if let Some(namesake) = self.skill.namesake(revision.origin.as_ref()) => namesake,
            _ if intake.is_late => {
                format!("something was decided about {skill} while this was being uploaded")
            }
            _ if was_replaced => format!("{} has been replaced since", revision.id),
            _ => {
                return self
                    .skill
                    .require_usable(revision)
                    .and(self.require_power_over(revision))
                    .err();
            }
        };
        let command = match revision.release {
            Release::Released => format!("skillreg activate {skill}@{}", revision.id),
            _ => format!("skillreg review approve {skill}@{} --activate", revision.id),
        };
        Some(Error::refused(why).with_hint(format!("to serve it all the same, run: {command}")))
    }
}
