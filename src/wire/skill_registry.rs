//! Skill Registry's skills and revisions. Its `foo` is our `private-foo`.

use bytes::Bytes;
use jiff::Timestamp;

use super::agent_registry::{Frontmatter, ask_for_labels, unwritable};
use super::{Base64, Word, last_segment, message, required, unless_default};
use crate::model::{
    self, Caption, Digest, Edit, Etag, Labels, Provenance, Result, RevisionState, Scope, SkillId,
    State,
};
use crate::text::{camel_case, masked};

message! {
    Skill {
        name: String,
        display_name: String,
        description: String,
        license: String,
        compatibility: String,
        labels: Labels,
        state: Word,
        skill_source: Word,
        sha256: String,
        zipped_filesystem: Base64,
        create_time: Timestamp,
        update_time: Timestamp,
    }
}

message! {
    Revision {
        name: String,
        state: Word,
        skill: Skill,
        create_time: Timestamp,
    }
}

pub fn skill_name(scope: &Scope, id: &SkillId) -> String {
    scope.resource("skills", id.bare())
}

/// The ID here of a skill that the service names `id`, and that a user made.
pub fn users_id(id: &str) -> Result<SkillId> {
    format!("private-{id}").parse()
}

impl Skill {
    pub fn of(skill: &model::Skill, scope: &Scope) -> Self {
        let front = skill.front_matter.as_ref();
        Self {
            name: Some(skill_name(scope, &skill.id)),
            display_name: Some(skill.display_name.text.clone()),
            description: Some(skill.description.text.clone()),
            license: front.and_then(|front| front.license.clone()),
            compatibility: front.and_then(|front| front.compatibility.clone()),
            labels: unless_default(skill.labels.clone()),
            // An upload that waits for review makes a skill that is not served yet.
            state: Some(if skill.state.is_served() { "ACTIVE" } else { "CREATING" }.into()),
            skill_source: Some(if skill.id.is_private() { "USER" } else { "SYSTEM" }.into()),
            create_time: Some(skill.create_time),
            update_time: Some(skill.update_time),
            ..Self::default()
        }
    }

    pub fn holding(self, revision: &model::Revision, archive: Option<Bytes>) -> Self {
        Self {
            sha256: revision.sha256.as_ref().map(Digest::to_string),
            zipped_filesystem: archive.map(Base64),
            ..self
        }
    }

    /// The fields that can be written and are in this body.
    pub fn present(&self) -> Vec<String> {
        let fields = [
            ("displayName", self.display_name.is_some()),
            ("description", self.description.is_some()),
            ("labels", self.labels.is_some()),
            ("zippedFilesystem", self.zipped_filesystem.is_some()),
        ];
        super::those_present(&fields)
    }

    /// What this body asks for, and its payload. With no mask, that is every field in it.
    pub fn edit(self, mask: Vec<String>) -> Result<(Edit, Option<Bytes>)> {
        let mask = if mask.is_empty() || mask == ["*"] { self.present() } else { mask };
        let Self { display_name, description, labels, zipped_filesystem, .. } = self;
        let mut edit = Edit::default();
        let archive = zipped_filesystem.map(|it| it.0);
        let mut payload = None;
        for path in mask {
            let (field, key) = path.split_once('.').map_or((&*path, None), |(a, b)| (a, Some(b)));
            match (&*camel_case(field), key) {
                ("displayName", None) => {
                    edit.display_name = Some(display_name.clone().unwrap_or_default())
                }
                ("description", None) => {
                    edit.description = Some(description.clone().unwrap_or_default())
                }
                ("labels", key) => ask_for_labels(&mut edit, labels.as_ref(), key)?,
                ("zippedFilesystem", None) => {
                    payload = Some(required(archive.clone(), "zippedFilesystem")?)
                }
                _ => return Err(unwritable(&path)),
            }
        }
        Ok((edit, payload))
    }

    fn front_matter(&self, id: &SkillId) -> Result<model::FrontMatter> {
        let (description, license, compatibility) =
            (self.description.clone(), self.license.clone(), self.compatibility.clone());
        Frontmatter {
            name: Some(id.bare().to_owned()),
            description,
            license,
            compatibility,
            metadata: None,
        }
        .read()
    }

    /// The service does not say which revision is the newest, so there is no default yet.
    pub fn read(self) -> Result<model::Skill> {
        let name = required(self.name.as_deref(), "name").map(last_segment)?;
        let (id, provenance) =
            match self.skill_source == Some("SYSTEM".into()) || name == "gcp-skill-registry" {
                true => (
                    name.parse()?,
                    Some(Provenance {
                        publisher: "system".parse()?,
                        namespace: Some("skill-registry".parse()?),
                    }),
                ),
                false => (users_id(name)?, None),
            };
        let front_matter = self.front_matter(&id)?;
        let caption = |text: Option<String>| Caption {
            text: masked(&text.unwrap_or_default()).into_owned(),
            custom: false,
        };
        let update_time = self.update_time.unwrap_or_default();
        Ok(model::Skill {
            state: if self.state == Some("ACTIVE".into()) {
                State::Active
            } else {
                State::Disabled
            },
            display_name: caption(self.display_name),
            description: caption(self.description),
            labels: self.labels.unwrap_or_default(),
            front_matter: Some(front_matter),
            uid: String::new(),
            update_time,
            etag: Etag(update_time.as_microsecond()),
            ..model::Skill::new(id, provenance, self.create_time.unwrap_or_default())
        })
    }
}

impl Revision {
    /// With an archive, it embeds the skill as this revision has it.
    pub fn of(
        revision: &model::Revision,
        skill: &model::Skill,
        scope: &Scope,
        archive: Option<Bytes>,
    ) -> Self {
        let model::FrontMatter { description, license, compatibility, .. } =
            revision.front_matter.clone();
        let then = Skill {
            description: Some(description),
            license,
            compatibility,
            ..Skill::of(skill, scope)
        };
        Self {
            name: Some(format!("{}/revisions/{}", skill_name(scope, &skill.id), revision.id)),
            state: Some(revision.state.as_str().into()),
            skill: Some(then.holding(revision, archive)),
            create_time: Some(revision.create_time),
        }
    }

    /// With the archive, if it came along.
    pub fn read(self, id: &SkillId) -> Result<(model::Revision, Option<Bytes>)> {
        let skill = self.skill.unwrap_or_default();
        let archive = skill.zipped_filesystem.as_ref().map(|it| it.0.clone());
        let revision = model::Revision {
            counts: model::Counts::default(),
            number: 0,
            release: model::Release::at_once(),
            decision: None,
            rolled_back: None,
            objection: None,
            released_until: None,
            origin: None,
            id: last_segment(&required(self.name, "name")?).parse()?,
            state: self.state.unwrap_or_default().0.parse().unwrap_or(RevisionState::Active),
            sha256: skill
                .sha256
                .as_ref()
                .and_then(|it| it.to_lowercase().parse().ok())
                .or(archive.as_deref().map(Digest::of)),
            size_bytes: archive.as_ref().map_or(0, |it| it.len() as u64),
            content_digest: None,
            author: String::new(),
            findings: Vec::new(),
            findings_allowed: false,
            front_matter: skill.front_matter(id)?,
            create_time: self.create_time.unwrap_or_default(),
        };
        Ok((revision, archive))
    }
}
