//! Asking for a decision about a revision, and putting one into words.

use super::{Action, Decision, Error, Release, Revision, RevisionId, SkillId, Verdict};

/// What someone asks to be decided about one revision.
#[derive(Clone, Debug, PartialEq)]
pub struct Ruling {
    pub revision: RevisionId,
    pub release: Release,
    pub reason: Option<String>,
    /// With a release: make it the default, and activate the skill if it is disabled.
    pub serve: bool,
    /// With a release: it counts as rolled back, as it does where it is copied from.
    pub is_rolled_back: bool,
}

impl Ruling {
    pub fn new(revision: RevisionId, release: Release) -> Self {
        Self { revision, release, reason: None, serve: false, is_rolled_back: false }
    }

    pub fn action(&self) -> Action {
        match self.release {
            Release::Rejected | Release::Withdrawn => Action::TakeBack,
            Release::Waiting | Release::Released => Action::Edit,
        }
    }
}

impl Revision {
    /// `rejected by ann@web: it is wrong`.
    pub fn release_in_words(&self) -> String {
        match (self.release, &self.decision) {
            (Release::Waiting, _) => "waiting for review".to_owned(),
            (release, Some(decision)) => format!("{release}{}", decision.particulars()),
            (release, None) => release.to_string(),
        }
    }

    /// The refusal to serve it, if it is withdrawn.
    pub fn withdrawal(&self, skill: &SkillId) -> Option<Error> {
        let decision = self.decision.clone().unwrap_or_default();
        (self.release == Release::Withdrawn).then(|| Error::withdrawn(skill, &self.id, &decision))
    }

    /// What whoever gets it is told, if it has not been released.
    pub fn waiting_notice(&self, skill: &SkillId) -> Option<String> {
        (self.release == Release::Waiting)
            .then(|| format!("{skill}@{} waits for review; nobody else is served it", self.id))
    }

    /// The decision against it, if there is one, with the word for that.
    pub fn taken_back(&self) -> Option<(&'static str, &Decision)> {
        let decision =
            if self.release == Release::Released { &self.rolled_back } else { &self.decision };
        decision.as_ref().map(|it| (self.release.word_against(), it))
    }

    /// What is to be remembered of it, if it is deleted.
    pub fn verdict(&self) -> Option<Verdict> {
        let (release, decision) = match self.taken_back() {
            Some((_, decision)) => (self.release, decision),
            None => (Release::Released, self.rolled_back.as_ref()?),
        };
        Some(Verdict { release, decision: decision.clone() })
    }

    /// For the same bytes, back under their old ID.
    pub fn resume(&mut self, Verdict { release, decision }: Verdict) {
        if release == Release::Released {
            self.rolled_back = Some(decision);
        } else {
            (self.release, self.decision) = (release, Some(decision));
        }
    }

    /// What is said of another revision with its content, if it was taken back.
    pub fn warning_to_twins(&self) -> Option<String> {
        let (word, decision) = self.taken_back()?;
        Some(format!("{} has this content, and was {word}{}", self.id, decision.particulars()))
    }

    /// Google numbers no revisions, so there the time decides.
    pub fn is_older_than(&self, other: &Self) -> bool {
        (self.number, self.create_time) < (other.number, other.create_time)
    }
}

impl Error {
    pub fn withdrawn(skill: &SkillId, revision: &RevisionId, decision: &Decision) -> Self {
        let message = format!("{skill}@{revision} was withdrawn{}", decision.particulars());
        Self { is_withdrawal: true, ..Self::refused(message) }
    }
}
