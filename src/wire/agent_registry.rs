//! Agent Registry's skills, revisions and publishers.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::Value;

use super::findings::{OwnFinding, ScanResult, ScanningConfig};
use super::{
    Base64, Int64, Open, Word, last_segment, message, required, revision_name, unless_default,
};
use crate::model::{
    self, Caption, Counts, Decision, DefaultFindings, Digest, Edit, Error, Etag, Labels, Origin,
    Provenance, Release, Result, RevisionId, RevisionState, Scope, SkillId, State, Tier,
};
use crate::registry::Upload;
use crate::text::{camel_case, masked};

const TARGET_STATES: [&str; 5] = ["DRAFT", "ACTIVE", "DISABLED", "DEPRECATED", "DECOMMISSIONED"];

message! {
    Skill {
        name: String,
        /// The URN.
        skill_id: String,
        uid: String,
        r#type: Word,
        display_name: String,
        description: String,
        publisher: String,
        state: Word,
        target_state: Word,
        default_revision: String,
        frontmatter: Frontmatter,
        scanning_config: ScanningConfig,
        initial_revision: Revision,
        create_time: Timestamp,
        update_time: Timestamp,
        // Our additions.
        etag: Int64,
        labels: Labels,
        deprecation_reason: String,
        custom_display_name: bool,
        custom_description: bool,
        earlier_default_revisions: Vec<RevisionId>,
        replaced_by: String,
        disabled: Decision,
        waiting_revision_count: u32,
        default_revision_finding_count: usize,
        default_revision_is_flagged: bool,
        default_revision_size_bytes: u64,
        default_revision_counts: Counts,
        updated_by: String,
        source_repository: String,
    }
}

message! {
    Frontmatter {
        name: String,
        description: String,
        license: String,
        compatibility: String,
        metadata: BTreeMap<String, String>,
    }
}

message! {
    Revision {
        name: String,
        uid: String,
        state: Word,
        frontmatter: Frontmatter,
        sha256_hash: String,
        size_bytes: Int64,
        scan_result: ScanResult,
        archive_upload_source: ArchiveUploadSource,
        gcs_source: Value,
        create_time: Timestamp,
        // Our additions.
        content_digest: Digest,
        author: String,
        scan_findings: Vec<OwnFinding>,
        findings_allowed: bool,
        number: i64,
        release: Open<Release>,
        decision: Decision,
        rolled_back: Decision,
        objection: String,
        origin: Origin,
        counts: Counts,
    }
}

message!(ArchiveUploadSource { archive_content: Base64 });

message! {
    Publisher {
        name: String,
        display_name: String,
        publisher_tier: Word,
        verified_prefix: String,
        // Our addition.
        skill_count: usize,
    }
}

impl Frontmatter {
    fn of(front: &model::FrontMatter) -> Self {
        Self {
            name: Some(front.name.to_string()),
            description: Some(front.description.clone()),
            license: front.license.clone(),
            compatibility: front.compatibility.clone(),
            metadata: unless_default(front.metadata.clone()),
        }
    }

    /// A revision that Google failed to read has no front matter.
    pub(super) fn read(self) -> Result<model::FrontMatter> {
        Ok(model::FrontMatter {
            name: self.name.unwrap_or_default().parse().or_else(|_| "unnamed".parse())?,
            description: masked(&self.description.unwrap_or_default()).into_owned(),
            license: self.license,
            compatibility: self.compatibility,
            metadata: self.metadata.unwrap_or_default(),
        })
    }
}

impl Skill {
    pub fn of(skill: &model::Skill, scope: &Scope) -> Self {
        let state = if skill.draft { "DRAFT" } else { skill.state.as_str() };
        Self {
            name: Some(skill.resource_name(scope)),
            skill_id: Some(skill.urn(scope)),
            uid: Some(skill.uid.clone()),
            r#type: Some("SIMPLE".into()),
            display_name: unless_default(skill.display_name.text.clone()),
            description: unless_default(skill.description.text.clone()),
            publisher: Some(scope.resource("publishers", skill.publisher())),
            state: Some(Word(["STATE_", state].concat())),
            target_state: Some(Word(["TARGET_STATE_", state].concat())),
            default_revision: skill
                .default_revision
                .as_ref()
                .map(|id| revision_name(scope, &skill.id, id)),
            frontmatter: skill.front_matter.as_ref().map(Frontmatter::of),
            scanning_config: Some(ScanningConfig::of(skill.scanning)),
            initial_revision: None,
            create_time: Some(skill.create_time),
            update_time: Some(skill.update_time),
            etag: Some(Int64(skill.etag.0)),
            labels: unless_default(skill.labels.clone()),
            deprecation_reason: skill.deprecation_reason.clone(),
            custom_display_name: unless_default(skill.display_name.custom),
            custom_description: unless_default(skill.description.custom),
            earlier_default_revisions: unless_default(skill.earlier_defaults.clone()),
            replaced_by: skill.replaced_by.as_ref().map(SkillId::to_string),
            disabled: skill.disabled.clone(),
            waiting_revision_count: unless_default(skill.waiting),
            default_revision_finding_count: unless_default(skill.default_findings.count),
            default_revision_is_flagged: unless_default(skill.default_findings.would_block),
            default_revision_size_bytes: unless_default(skill.size_bytes),
            default_revision_counts: unless_default(skill.counts),
            updated_by: unless_default(skill.updated_by.clone()),
            source_repository: unless_default(skill.source.clone()),
        }
    }

    /// Google has accepted a state that it has not reached yet.
    pub fn is_lagging(&self) -> bool {
        let [state, target] = [&self.state, &self.target_state]
            .map(|it| it.as_ref().and_then(|it| it.0.rsplit('_').next()));
        target.is_some() && state != target
    }

    pub fn read(self) -> Result<model::Skill> {
        let id: SkillId = last_segment(&required(self.name, "name")?).parse()?;
        let provenance =
            match self.skill_id.as_deref().unwrap_or_default().split(':').collect::<Vec<_>>()[..] {
                _ if id.is_private() => None,
                [_, _, publisher, ref namespace @ .., _] if namespace.len() <= 1 => {
                    Some(Provenance {
                        publisher: publisher.parse()?,
                        namespace: namespace.first().map(|it| it.parse()).transpose()?,
                    })
                }
                _ => return Err(Error::invalid(format!("{id} has no URN of a first-party skill"))),
            };
        let state = self.state.unwrap_or_default().0;
        let is_ours = self.etag.is_some();
        let draft = state == "STATE_DRAFT";
        let front_matter = self.frontmatter.map(Frontmatter::read).transpose()?;
        // Google leaves a caption empty until it is set.
        let caption = |text: Option<String>, custom: Option<bool>, follows: Option<&str>| Caption {
            custom: custom.unwrap_or(!is_ours && text.is_some() && text.as_deref() != follows),
            text: masked(text.as_deref().or(follows).unwrap_or_default()).into_owned(),
        };
        let (name, description) =
            front_matter.as_ref().map(|it| (it.name.as_str(), &*it.description)).unzip();
        let update_time = self.update_time.unwrap_or_default();
        Ok(model::Skill {
            uid: self.uid.unwrap_or_default(),
            state: state.trim_start_matches("STATE_").parse().unwrap_or(State::Disabled),
            draft,
            deprecation_reason: self.deprecation_reason,
            display_name: caption(self.display_name, self.custom_display_name, name),
            description: caption(self.description, self.custom_description, description),
            labels: self.labels.unwrap_or_default(),
            default_revision: self
                .default_revision
                .filter(|it| !it.is_empty())
                .map(|it| last_segment(&it).parse())
                .transpose()?,
            front_matter,
            scanning: ScanningConfig::read(self.scanning_config.as_ref())
                .unwrap_or(model::ScanPolicy::Blocking),
            default_findings: DefaultFindings {
                count: self.default_revision_finding_count.unwrap_or(0),
                would_block: self.default_revision_is_flagged.unwrap_or(false),
            },
            size_bytes: self.default_revision_size_bytes.unwrap_or(0),
            counts: self.default_revision_counts.unwrap_or_default(),
            updated_by: self.updated_by.unwrap_or_default(),
            source: self.source_repository.unwrap_or_default(),
            earlier_defaults: self.earlier_default_revisions.unwrap_or_default(),
            // Google does not say why a skill is disabled, so it may be someone's decision.
            disabled: self
                .disabled
                .or((!is_ours && state == "STATE_DISABLED").then(Decision::default)),
            replaced_by: self.replaced_by.and_then(|id| id.parse().ok()),
            waiting: self.waiting_revision_count.unwrap_or(0),
            update_time,
            etag: Etag(self.etag.map_or(update_time.as_microsecond(), |etag| etag.0)),
            ..model::Skill::new(id, provenance, self.create_time.unwrap_or_default())
        })
    }

    /// The body and the mask of a request that makes `edit`.
    pub fn asking(edit: &Edit, scope: &Scope, id: &SkillId) -> (Self, Vec<String>) {
        let state = if edit.draft { Some("DRAFT") } else { edit.state.map(State::as_str) };
        let default = |it: &Option<RevisionId>| {
            it.as_ref().map(|it| revision_name(scope, id, it)).unwrap_or_default()
        };
        let body = Self {
            display_name: edit.display_name.clone(),
            description: edit.description.clone(),
            target_state: state.map(|state| Word(format!("TARGET_STATE_{state}"))),
            default_revision: edit.default_revision.as_ref().map(default),
            labels: unless_default(edit.set_labels.clone()),
            deprecation_reason: edit.deprecation_reason.clone(),
            scanning_config: edit.scanning.map(ScanningConfig::of),
            replaced_by: edit
                .replaced_by
                .as_ref()
                .map(|id| id.as_ref().map(SkillId::to_string).unwrap_or_default()),
            ..Self::default()
        };
        let mut mask = body.present();
        mask.retain(|path| path != "labels");

        match edit.replace_labels {
            true => mask.push("labels".into()),
            false => mask.extend(
                edit.set_labels
                    .keys()
                    .chain(&edit.remove_labels)
                    .map(|key| format!("labels.{key}")),
            ),
        }
        (body, mask)
    }

    /// The fields that can be written and are in this body.
    fn present(&self) -> Vec<String> {
        let fields = [
            ("displayName", self.display_name.is_some()),
            ("description", self.description.is_some()),
            ("targetState", self.target_state.is_some()),
            ("defaultRevision", self.default_revision.is_some()),
            ("labels", self.labels.is_some()),
            ("deprecationReason", self.deprecation_reason.is_some()),
            ("replacedBy", self.replaced_by.is_some()),
            ("scanningConfig", self.scanning_config.is_some()),
        ];
        super::those_present(&fields)
    }

    /// What this body asks of the skill `id`. With no mask, that is every field in it.
    pub fn edit(&self, id: &SkillId, mask: Vec<String>) -> Result<Edit> {
        let is_masked = !mask.is_empty() && mask != ["*"];
        let mut edit = Edit::default();
        for path in if is_masked { mask } else { self.present() } {
            let (field, key) = path.split_once('.').map_or((&*path, None), |(a, b)| (a, Some(b)));
            let text = |value: &Option<String>| Some(value.clone().unwrap_or_default());
            match (&*camel_case(field), key) {
                ("displayName", None) => edit.display_name = text(&self.display_name),
                ("description", None) => edit.description = text(&self.description),
                // A body that repeats the whole skill has the reason of the state that it is leaving.
                ("deprecationReason" | "replacedBy", None)
                    if !is_masked && edit.state.is_some_and(|it| it != State::Deprecated) => {}
                ("deprecationReason", None) => {
                    edit.deprecation_reason = text(&self.deprecation_reason)
                }
                ("targetState", None) => self
                    .ask_for_state(&mut edit, is_masked)
                    .map_err(|it| it.in_field("targetState"))?,
                ("defaultRevision", None) => {
                    edit.default_revision =
                        Some(self.asked_default(id).map_err(|it| it.in_field("defaultRevision"))?)
                }
                ("labels", key) => ask_for_labels(&mut edit, self.labels.as_ref(), key)?,
                ("scanningConfig", None | Some("policy")) => {
                    edit.scanning = Some(ScanningConfig::read(self.scanning_config.as_ref())?)
                }
                ("replacedBy", None) => {
                    let id =
                        self.replaced_by.as_deref().filter(|id| !id.is_empty()).map(str::parse);
                    edit.replaced_by =
                        Some(id.transpose().map_err(|it: Error| it.in_field("replacedBy"))?)
                }
                ("name" | "type" | "etag", None) => {}
                _ => return Err(unwritable(&path)),
            }
        }
        Ok(edit)
    }

    fn ask_for_state(&self, edit: &mut Edit, is_required: bool) -> Result<()> {
        match self
            .target_state
            .clone()
            .unwrap_or_default()
            .among("TARGET_STATE_", &TARGET_STATES)?
        {
            Some("DRAFT") => edit.draft = true,
            Some(state) => edit.state = Some(state.parse()?),
            None if is_required => {
                return Err(Error::invalid("it is in the mask, so it is required"));
            }
            None => {}
        }
        Ok(())
    }

    fn asked_default(&self, id: &SkillId) -> Result<Option<RevisionId>> {
        let Some(name) = self.default_revision.as_deref().filter(|name| !name.is_empty()) else {
            return Ok(None);
        };
        if name.contains('/') && super::segment_after(name, "skills") != Some(id.as_str()) {
            return Err(Error::invalid(format!("it must name a revision of {id}")));
        }
        last_segment(name).parse().map(Some)
    }
}

pub(super) fn unwritable(path: &str) -> Error {
    Error::invalid(format!("`{}` is not a field that can be written", crate::text::clip(path, 80)))
        .in_field("updateMask")
}

/// The mask `labels` replaces them all, and `labels.KEY` sets or removes one.
pub(super) fn ask_for_labels(
    edit: &mut Edit,
    labels: Option<&Labels>,
    key: Option<&str>,
) -> Result<()> {
    let Some(key) = key else {
        (edit.set_labels, edit.replace_labels) = (labels.cloned().unwrap_or_default(), true);
        return Ok(());
    };
    let key = key.parse().map_err(|error: Error| error.in_field("updateMask"))?;
    match labels.and_then(|labels| labels.get(&key)) {
        Some(value) => drop(edit.set_labels.insert(key, value.clone())),
        None => edit.remove_labels.push(key),
    }
    Ok(())
}

impl Revision {
    pub fn of(revision: &model::Revision, scope: &Scope, skill: &SkillId) -> Self {
        Self {
            name: Some(revision_name(scope, skill, &revision.id)),
            state: Some(revision.state.as_str().into()),
            frontmatter: Some(Frontmatter::of(&revision.front_matter)),
            sha256_hash: revision.sha256.as_ref().map(Digest::to_string),
            size_bytes: Some(Int64(revision.size_bytes as i64)),
            create_time: Some(revision.create_time),
            content_digest: revision.content_digest.clone(),
            author: unless_default(revision.author.clone()),
            scan_result: Some(ScanResult::of(revision, scope, skill)),
            scan_findings: Some(OwnFinding::all_of(&revision.findings)).filter(|it| !it.is_empty()),
            findings_allowed: unless_default(revision.findings_allowed),
            counts: unless_default(revision.counts),
            number: unless_default(revision.number),
            release: Some(revision.release.into()),
            decision: revision.decision.clone(),
            rolled_back: revision.rolled_back.clone(),
            objection: revision.objection.clone(),
            origin: revision.origin.clone(),
            ..Self::default()
        }
    }

    pub fn holding(upload: &Upload) -> Self {
        let source = ArchiveUploadSource { archive_content: Some(Base64(upload.archive.clone())) };
        Self { archive_upload_source: Some(source), ..Self::default() }
    }

    /// The upload that this body asks for.
    pub fn upload(self) -> Result<Upload> {
        let archive = match (self.archive_upload_source, self.gcs_source) {
            (Some(_), Some(_)) => {
                return Err(Error::invalid("give one of archiveUploadSource and gcsSource"));
            }
            (None, Some(_)) => {
                return Err(Error::unimplemented(
                    "gcsSource is not supported; send archiveUploadSource",
                ));
            }
            (source, None) => {
                required(
                    source.and_then(|it| it.archive_content),
                    "archiveUploadSource.archiveContent",
                )?
                .0
            }
        };
        Ok(Upload { archive, always_revise: true, releases: true, ..Upload::default() })
    }

    /// Google is still validating or scanning it.
    pub fn is_in_progress(&self) -> bool {
        let scan = self.scan_result.as_ref().and_then(|result| result.scan_state.as_ref());
        self.state == Some("CREATING".into()) || scan == Some(&"RUNNING".into())
    }

    pub fn read(self) -> Result<model::Revision> {
        Ok(model::Revision {
            id: last_segment(&required(self.name, "name")?).parse()?,
            state: self.state.unwrap_or_default().0.parse().unwrap_or(RevisionState::Creating),
            sha256: self.sha256_hash.and_then(|hash| hash.to_lowercase().parse().ok()),
            size_bytes: self.size_bytes.map_or(0, |size| size.0.unsigned_abs()),
            findings: self
                .scan_findings
                .map(|all| all.into_iter().map(OwnFinding::read).collect())
                .or(self.scan_result.map(ScanResult::read))
                .unwrap_or_default(),
            content_digest: self.content_digest,
            counts: self.counts.unwrap_or_default(),
            number: self.number.unwrap_or(0),
            // One that this program does not know is not taken for released.
            release: self.release.map_or(Release::at_once(), |it| it.or(Release::Waiting)),
            decision: self.decision,
            rolled_back: self.rolled_back,
            objection: self.objection,
            released_until: None,
            origin: self.origin,
            author: self.author.unwrap_or_default(),
            findings_allowed: self.findings_allowed.unwrap_or_default(),
            front_matter: self.frontmatter.unwrap_or_default().read()?,
            create_time: self.create_time.unwrap_or_default(),
        })
    }
}

impl Publisher {
    pub fn of(publisher: &model::Publisher, scope: &Scope) -> Self {
        Self {
            name: Some(scope.resource("publishers", &publisher.id)),
            display_name: Some(publisher.id.to_string()),
            publisher_tier: Some(publisher.tier.as_str().into()),
            verified_prefix: Some(publisher.id.to_string()),
            skill_count: unless_default(publisher.skills),
        }
    }

    pub fn read(self) -> Result<model::Publisher> {
        let id = last_segment(&required(self.name, "name")?).parse()?;
        Ok(model::Publisher { tier: Tier::of(&id), id, skills: self.skill_count.unwrap_or(0) })
    }
}
