use std::collections::BTreeMap;

use jiff::Timestamp;

use super::{
    AgentId, ChangeKind, Grants, Project, Result, Revision, RevisionId, ScanPolicy, Skill, SkillId,
    State, TokenName,
};

/// Values by field name. A field with no value is absent.
pub type Fields = BTreeMap<String, String>;

/// What a change was made to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Skill(SkillId),
    Agent(AgentId),
    Token(TokenName),
    /// The settings of a project.
    Project(Project),
    /// A source, or one of a kind that a later release knows.
    Other {
        kind: String,
        id: String,
    },
}

impl Subject {
    pub fn parse(kind: &str, id: &str) -> Result<Self> {
        match kind {
            "skill" => id.parse().map(Self::Skill),
            "agent" => id.parse().map(Self::Agent),
            "token" => id.parse().map(Self::Token),
            "project" => id.parse().map(Self::Project),
            _ => Ok(Self::Other { kind: kind.to_owned(), id: id.to_owned() }),
        }
    }

    /// Its kind and its ID.
    pub fn parts(&self) -> (&str, &str) {
        match self {
            Self::Skill(id) => ("skill", id.as_str()),
            Self::Agent(id) => ("agent", id.as_str()),
            Self::Token(name) => ("token", name.as_str()),
            Self::Project(project) => ("project", project.as_str()),
            Self::Other { kind, id } => (kind, id),
        }
    }
}

impl std::fmt::Display for Subject {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.parts() {
            ("skill", id) => f.pad(id),
            (kind, id) => f.pad(&format!("{kind} {id}")),
        }
    }
}

/// One change, recorded in its own transaction. It outlives the skill.
#[derive(Clone, Debug, PartialEq)]
pub struct HistoryEntry {
    /// Rises in commit order, across the whole registry.
    pub sequence: i64,
    pub time: Timestamp,
    pub actor: String,
    pub effect: ChangeKind,
    pub subject: Subject,
    /// The revision that was added, deleted or decided on. `release` and `reason` are about it.
    pub revision: Option<RevisionId>,
    /// Only the fields that changed.
    pub before: Fields,
    pub after: Fields,
}

/// The fields that people decide on. Captions that merely follow the front matter are left out.
fn decided_fields(skill: &Skill) -> Fields {
    let custom = |caption: &super::Caption| caption.custom.then(|| caption.text.clone());
    let named = [
        ("state", Some(skill.state.to_string())),
        ("defaultRevision", skill.default_revision.as_ref().map(RevisionId::to_string)),
        ("deprecationReason", skill.deprecation_reason.clone()),
        ("replacedBy", skill.replaced_by.as_ref().map(SkillId::to_string)),
        ("scanning", (skill.scanning != ScanPolicy::Blocking).then(|| skill.scanning.to_string())),
        ("displayName", custom(&skill.display_name)),
        ("description", custom(&skill.description)),
    ];
    let named = named.into_iter().filter_map(|(field, value)| Some((field.to_owned(), value?)));
    let labels = skill.labels.iter().map(|(key, value)| (format!("labels.{key}"), value.clone()));
    named.chain(labels).collect()
}

/// Each side without what the other has too.
pub(crate) fn differences(before: &Fields, after: &Fields) -> (Fields, Fields) {
    let only_in = |these: &Fields, those: &Fields| {
        let mut these = these.clone();
        these.retain(|field, value| those.get(field) != Some(value));
        these
    };
    (only_in(before, after), only_in(after, before))
}

impl HistoryEntry {
    /// The field of `after` with the sequence number of the entry that this helped to undo.
    pub const UNDOES: &str = "undoes";
    pub const ROLLED_BACK: &str = "rolledBack";

    /// The `before` and `after` of a change from one form of a skill to another.
    pub fn compare(before: Option<&Skill>, after: Option<&Skill>) -> (Fields, Fields) {
        let compared = |fields: fn(&Skill) -> Fields| {
            let [before, after] = [before, after].map(|it| it.map(fields).unwrap_or_default());
            differences(&before, &after)
        };
        match compared(decided_fields) {
            // A skill that is disabled already can still be told to stay so.
            (old, mut new) if old == new => {
                let stop = |it: &Skill| (it.disabled.clone(), it.lost_default.clone());
                if before.map(stop) != after.map(stop)
                    && after.is_some_and(|it| it.disabled.is_some())
                {
                    new.insert("stays".into(), State::Disabled.to_string());
                }
                (old, new)
            }
            changes => changes,
        }
    }

    /// Adds what became of a revision's release. `before` is absent for a new one.
    pub fn note_release(&mut self, before: Option<&Revision>, after: &Revision) {
        if before.is_some_and(|it| (it.release, &it.decision) == (after.release, &after.decision)) {
            return;
        }
        self.revision = Some(after.id.clone());
        for (fields, revision) in [(&mut self.before, before), (&mut self.after, Some(after))] {
            let Some(Revision { release, decision, .. }) = revision else { continue };
            fields.insert("release".into(), release.to_string());
            let reason = decision.as_ref().and_then(|it| it.reason.clone());
            fields.extend(reason.map(|reason| ("reason".into(), reason)));
        }
    }

    /// Adds that a revision has ceased to count as rolled back, or was told to, which an undo must know.
    pub fn note_rollback(&mut self, before: Option<&Revision>, after: &Revision) {
        let side = match (
            before.is_some_and(|it| it.rolled_back.is_some()),
            after.rolled_back.is_some(),
        ) {
            (true, false) => &mut self.before,
            (false, true)
                if self.effect == ChangeKind::Released
                    && self.revision.as_ref() == Some(&after.id) =>
            {
                &mut self.after
            }
            _ => return,
        };
        side.insert(Self::ROLLED_BACK.into(), after.id.to_string());
    }

    /// Whether it bears on what the skill serves.
    pub fn is_a_decision(&self) -> bool {
        let has =
            |field: &&str| self.before.contains_key(*field) || self.after.contains_key(*field);
        let is_proposal = self.after.get("release").is_some_and(|it| it == "waiting")
            && matches!(self.effect, ChangeKind::Created | ChangeKind::Revised);
        !is_proposal
            && (["state", "defaultRevision", "release", "stays"].iter().any(has)
                || matches!(self.effect, ChangeKind::RevisionDeleted | ChangeKind::Purged))
    }

    /// The same, for a change of policy.
    pub fn compare_grants(before: &Grants, after: &Grants) -> (Fields, Fields) {
        let [before, after] = [before, after].map(|Grants(all)| {
            all.iter().map(|(role, member)| (member.0.clone(), role.to_string())).collect()
        });
        differences(&before, &after)
    }

    /// What happened, such as `added rev-2, state DISABLED → ACTIVE`.
    pub fn what(&self) -> String {
        let lead = if self.after.contains_key(Self::UNDOES) { "undo: " } else { "" };
        format!("{lead}{}", self.summary())
    }

    fn summary(&self) -> String {
        let revision = self.revision.as_ref().map_or("", RevisionId::as_str);
        let waits = self.after.get("release").is_some_and(|it| it == "waiting");
        let for_review = if waits { " for review" } else { "" };
        let headline = match self.effect {
            ChangeKind::Deleted => return "deleted".to_owned(),
            ChangeKind::Created if self.revision.is_none() => Some("created".to_owned()),
            ChangeKind::Created => Some(format!("created with {revision}{for_review}")),
            ChangeKind::Revised => Some(format!("added {revision}{for_review}")),
            ChangeKind::RevisionDeleted => Some(format!("deleted {revision}")),
            ChangeKind::Released if self.after.contains_key(Self::ROLLED_BACK) => {
                Some(format!("marked {revision} as rolled back"))
            }
            ChangeKind::Released => Some(format!("released {revision}")),
            ChangeKind::Rejected => Some(format!("rejected {revision}")),
            ChangeKind::Withdrawn => Some(format!("withdrew {revision}")),
            ChangeKind::Reopened => Some(format!("sent {revision} back to review")),
            ChangeKind::Undeleted => Some(format!("undeleted {revision}").trim_end().to_owned()),
            ChangeKind::Purged => Some(format!("erased {revision}").trim_end().to_owned()),
            ChangeKind::Updated if self.after.contains_key("release") => {
                Some(format!("released {revision}"))
            }
            ChangeKind::AccessChanged => Some("access changed".to_owned()),
            ChangeKind::RolledBack => Some("rolled back".to_owned()),
            ChangeKind::Updated if matches!(self.subject, Subject::Agent(_)) => {
                Some("replaced".to_owned())
            }
            ChangeKind::Updated | ChangeKind::Unchanged => None,
        };
        let mut fields: Vec<_> = self.before.keys().chain(self.after.keys()).collect();
        fields.sort_by_key(|field| (*field != "state", *field));
        fields.dedup();
        let changes = fields.into_iter().filter_map(|field| {
            let value = |side: &Fields| side.get(field).map(|text| crate::text::clip(text, 60));
            let name = match field.as_str() {
                "defaultRevision" if self.effect == ChangeKind::Created => return None,
                "defaultRevision" => "default",
                "release" | Self::UNDOES | Self::ROLLED_BACK => return None,
                "reason" => return value(&self.after).map(|reason| format!("reason {reason}")),
                "replacedBy" => "replaced by",
                "deprecationReason" => "reason",
                "displayName" => "display name",
                other => other,
            };
            Some(match (value(&self.before), value(&self.after)) {
                (Some(before), Some(after)) => format!("{name} {before} → {after}"),
                (None, Some(after)) => format!("{name} {after}"),
                (_, None) => format!("{name} cleared"),
            })
        });
        headline.into_iter().chain(changes).collect::<Vec<_>>().join(", ")
    }
}
