//! The messages of the methods that only a skillreg server has. `assets/openapi.yaml` describes them.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::agent_registry::{Revision, Skill};
use super::{Base64, Int64, Open, last_segment, message, required, unless_default};
use crate::model::{
    self, ChangeKind, Counts, Edit, Etag, Fields, HistoryEntry, LabelKey, Labels, PublisherId,
    Result, RevisionId, Role, ScanPolicy, Scope, Secret, SkillId, State, Subject,
};
use crate::registry::{self, Download, OnFindings, Upload};

message! {
    /// The body of `:publish`.
    Publish {
        archive_content: Base64,
        skill_revision_id: RevisionId,
        serve: bool,
        must_exist: bool,
        always_revise: bool,
        allow_findings: bool,
        refuse_findings: bool,
        draft: bool,
        scanning_policy: ScanPolicy,
        display_name: String,
        description: String,
        labels: Labels,
        remove_labels: Vec<LabelKey>,
        replace_labels: bool,
    }
}

impl Publish {
    pub fn of(upload: Upload) -> Self {
        Self {
            archive_content: Some(Base64(upload.archive)),
            skill_revision_id: upload.revision,
            serve: unless_default(upload.serve),
            must_exist: upload.must_exist,
            always_revise: unless_default(upload.always_revise),
            allow_findings: unless_default(upload.findings == OnFindings::Allow),
            refuse_findings: unless_default(upload.findings == OnFindings::Fail),
            draft: unless_default(upload.metadata.draft),
            scanning_policy: upload.metadata.scanning,
            remove_labels: unless_default(upload.metadata.remove_labels),
            replace_labels: unless_default(upload.metadata.replace_labels),
            display_name: upload.metadata.display_name,
            description: upload.metadata.description,
            labels: unless_default(upload.metadata.set_labels),
        }
    }

    pub fn read(self) -> Result<Upload> {
        let metadata = Edit {
            display_name: self.display_name,
            description: self.description,
            set_labels: self.labels.unwrap_or_default(),
            remove_labels: self.remove_labels.unwrap_or_default(),
            replace_labels: self.replace_labels.unwrap_or_default(),
            draft: self.draft.unwrap_or_default(),
            scanning: self.scanning_policy,
            ..Edit::default()
        };
        Ok(Upload {
            archive: required(self.archive_content, "archiveContent")?.0,
            revision: self.skill_revision_id,
            serve: self.serve.unwrap_or_default(),
            must_exist: self.must_exist,
            always_revise: self.always_revise.unwrap_or_default(),
            metadata,
            provenance: None,
            origin: None,
            releases: false,
            as_stored: false,
            restores: false,
            findings: match (self.allow_findings, self.refuse_findings) {
                (Some(true), _) => OnFindings::Allow,
                (_, Some(true)) => OnFindings::Fail,
                _ => OnFindings::Store,
            },
        })
    }
}

message!(Nothing {});
message!(Location { name: String, location_id: String });

/// The reply of `:fetch`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Fetched {
    skill: Skill,
    revision: Revision,
    archive_content: Base64,
}

impl Fetched {
    pub fn of(Download { skill, revision, archive }: Download, scope: &Scope) -> Self {
        let revision = Revision::of(&revision, scope, &skill.id);
        Self { skill: Skill::of(&skill, scope), revision, archive_content: Base64(archive) }
    }

    pub fn read(self) -> Result<Download> {
        let skill = Arc::new(self.skill.read()?);
        let revision = Arc::new(self.revision.read()?);
        Ok(Download { skill, revision, archive: self.archive_content.0 })
    }
}

/// Its first six fields are also read from an array, which is what a server sends without `named`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    id: SkillId,
    publisher: PublisherId,
    state: Open<State>,
    default_revision: Option<RevisionId>,
    previous_default_revision: Option<RevisionId>,
    etag: Etag,
    #[serde(default)]
    update_time: Timestamp,
    #[serde(default)]
    updated_by: Arc<str>,
    #[serde(default)]
    size_bytes: u64,
    #[serde(default)]
    counts: Counts,
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    labels: Labels,
    #[serde(default)]
    waiting: u32,
    #[serde(default, skip_serializing_if = "str::is_empty")]
    source: Arc<str>,
}

/// A summary in the form that was asked for.
#[derive(Serialize)]
#[serde(untagged)]
pub enum SummaryForm {
    Named(Summary),
    Array(SkillId, PublisherId, State, Option<RevisionId>, Option<RevisionId>, Etag),
}

impl SummaryForm {
    pub fn of(summary: &model::Summary, is_named: bool) -> Self {
        let it = summary.clone();
        if !is_named {
            return Self::Array(
                it.id,
                it.publisher,
                it.state,
                it.default_revision,
                it.previous_default,
                it.etag,
            );
        }
        Self::Named(Summary {
            id: it.id,
            publisher: it.publisher,
            state: it.state.into(),
            default_revision: it.default_revision,
            previous_default_revision: it.previous_default,
            etag: it.etag,
            update_time: it.update_time,
            updated_by: it.updated_by,
            size_bytes: it.size_bytes,
            counts: it.counts,
            labels: Arc::unwrap_or_clone(it.labels),
            waiting: it.waiting,
            source: it.source,
        })
    }
}

impl Summary {
    pub fn read(self) -> model::Summary {
        model::Summary {
            id: self.id,
            publisher: self.publisher,
            state: self.state.or(State::Disabled),
            default_revision: self.default_revision,
            previous_default: self.previous_default_revision,
            etag: self.etag,
            update_time: self.update_time,
            updated_by: self.updated_by,
            size_bytes: self.size_bytes,
            counts: self.counts,
            labels: self.labels.into(),
            waiting: self.waiting,
            source: self.source,
            fetches: 0,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Changes<S> {
    sequence: Option<Int64>,
    skills: Option<Vec<(SkillId, Option<S>)>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    more: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reload: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only_reads: Option<bool>,
}

impl Changes<SummaryForm> {
    pub fn of(changes: registry::Changes, may_write: bool, is_named: bool) -> Self {
        let write = |(id, now): (SkillId, Option<model::Summary>)| {
            (id, now.map(|it| SummaryForm::of(&it, is_named)))
        };
        Self {
            sequence: Some(Int64(changes.sequence)),
            skills: Some(changes.skills.into_iter().map(write).collect()),
            more: unless_default(changes.more),
            reload: unless_default(changes.reload),
            only_reads: unless_default(!may_write),
        }
    }
}

impl Changes<Summary> {
    pub fn read(self) -> registry::Changes {
        registry::Changes {
            sequence: self.sequence.unwrap_or_default().0,
            skills: self
                .skills
                .into_iter()
                .flatten()
                .map(|(id, now)| (id, now.map(Summary::read)))
                .collect(),
            more: self.more.unwrap_or_default(),
            reload: self.reload.unwrap_or_default(),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    sequence: Int64,
    time: Timestamp,
    actor: String,
    effect: Open<ChangeKind>,
    kind: String,
    subject: String,
    revision: Option<RevisionId>,
    before: Fields,
    after: Fields,
}

impl Entry {
    pub fn of(entry: &HistoryEntry) -> Self {
        let HistoryEntry { sequence, time, actor, effect, subject, revision, before, after } =
            entry.clone();
        let (kind, subject) = subject.parts();
        Self {
            sequence: Int64(sequence),
            time,
            actor,
            effect: effect.into(),
            kind: kind.into(),
            subject: subject.into(),
            revision,
            before,
            after,
        }
    }

    pub fn read(self) -> Result<HistoryEntry> {
        let Self {
            sequence: Int64(sequence),
            time,
            actor,
            effect,
            kind,
            subject,
            revision,
            before,
            after,
        } = self;
        Ok(HistoryEntry {
            sequence,
            time,
            actor,
            effect: effect.or(ChangeKind::Updated),
            subject: Subject::parse(&kind, &subject)?,
            revision,
            before,
            after,
        })
    }
}

message! {
    Token {
        name: String,
        role: Role,
        link: bool,
        create_time: Timestamp,
        expire_time: Timestamp,
        last_use_time: Timestamp,
        /// Only in the reply that makes it.
        secret: Secret,
    }
}

impl Token {
    pub fn of(token: &model::Token, scope: &Scope) -> Self {
        Self {
            name: Some(scope.resource("tokens", &token.name)),
            role: token.role,
            link: unless_default(token.role.is_none()),
            create_time: Some(token.create_time),
            expire_time: token.expire_time,
            last_use_time: token.last_use_time,
            secret: None,
        }
    }

    pub fn read(self, scope: &Scope) -> Result<model::Token> {
        Ok(model::Token {
            name: last_segment(&required(self.name, "name")?).parse()?,
            project: scope.project.clone(),
            role: self.role,
            create_time: self.create_time.unwrap_or_default(),
            expire_time: self.expire_time,
            last_use_time: self.last_use_time,
        })
    }
}
