//! A SKILL.md that is open for editing. What is typed is kept as a draft until it is saved.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::authoring::{folder_name, save_unless_changed};
use super::{drafts, inspect, save};
use crate::blocking;
use crate::files::{self, unable};
use crate::model::{Digest, Error, Result, RevisionId, Skill};
use crate::package::{Contents, FileInfo, Prompts, SKILL_MD, TextFile, Validator, skill_md_in};
use crate::registry::Registry;

#[derive(Clone)]
pub struct SkillMdBuffer {
    pub file: PathBuf,
    pub saved: TextFile,
    /// The rest of the package, for the validator.
    pub files: Vec<FileInfo>,
    pub folder_name: Option<String>,
    /// Text that was typed and never saved.
    pub draft: Option<String>,
    /// Set if this is a revision in a registry. `file` is then a copy among the drafts.
    pub origin: Option<(Arc<Skill>, RevisionId, Arc<Contents>)>,
    /// The hash of the file that the text started from.
    base: Digest,
    draft_file: PathBuf,
}

impl SkillMdBuffer {
    pub fn open(path: &Path, drafts: &Path) -> Result<Self> {
        let file = skill_md_in(path).ok_or_else(|| {
            Error::refused(format!("{} is not a folder with a {SKILL_MD}", path.display()))
        })?;
        let file = std::path::absolute(&file).map_err(unable(&file))?;
        let size = file.metadata().map_err(unable(&file))?.len();
        let bytes =
            if size > 4 << 20 { vec![0] } else { std::fs::read(&file).map_err(unable(&file))? };
        let saved = TextFile::read(&bytes).ok_or_else(|| {
            Error::refused(format!(
                "{} ({}) is too large, or is not Unicode text",
                file.display(),
                crate::text::size(size)
            ))
            .with_hint("open it in your own editor, and save it as UTF-8")
        })?;
        let draft_file = drafts.join(Digest::of(file.as_os_str().as_encoded_bytes()).as_str());
        let kept = std::fs::read_to_string(&draft_file).unwrap_or_default();
        let kept = kept
            .split_once('\n')
            .and_then(|(base, text)| Some((base.parse().ok()?, text.to_owned())));
        let (base, draft) = kept.filter(|(_, text)| *text != saved.text).unzip();
        Ok(Self {
            files: Validator::default().path(&file).files,
            folder_name: folder_name(&file),
            base: base.unwrap_or_else(|| Digest::of(&bytes)),
            origin: None,
            file,
            saved,
            draft,
            draft_file,
        })
    }

    pub async fn open_revision(
        registry: &dyn Registry,
        skill: Skill,
        revision: RevisionId,
        drafts: PathBuf,
    ) -> Result<Self> {
        let contents = Arc::new(inspect(registry, &skill.id, &revision).await?);
        let place = format!("{} {} {} {revision}", registry.about().address, skill.uid, skill.id);
        blocking(move || {
            let folder = drafts.join(&Digest::of(place.as_bytes()).as_str()[..16]);
            files::create_private_folder(&folder).map_err(unable(&folder))?;
            // A copy that is there already holds an edit that was saved and not uploaded.
            if !folder.join(SKILL_MD).exists() {
                save(&folder.join(SKILL_MD), &contents.bytes(SKILL_MD)?, false)?;
            }
            let files = contents.files.clone();
            Ok(Self {
                files,
                folder_name: None,
                origin: Some((Arc::new(skill), revision, contents)),
                ..Self::open(&folder, &drafts)?
            })
        })
        .await
    }

    /// Those in its evals files. This reads the disk.
    pub fn prompts(&self) -> Prompts {
        let name = drafts::of_text(&self.saved.text, None).name;
        match (&self.origin, self.file.parent()) {
            (Some((.., contents)), _) => drafts::prompts_in(&name, contents),
            (None, folder) => {
                drafts::prompts_in_folder(&name, folder.unwrap_or(&self.file), &self.files)
            }
        }
    }

    /// Keeps `text` for the next time that this file is opened or, with `None`, forgets the draft.
    pub fn keep_draft(&self, text: Option<&str>) -> Result<()> {
        let Some(text) = text else {
            let _ = std::fs::remove_file(&self.draft_file);
            return Ok(());
        };
        self.draft_file
            .parent()
            .map_or(Ok(()), files::create_private_folder)
            .map_err(unable(&self.draft_file))?;
        save(&self.draft_file, format!("{}\n{text}", self.base).as_bytes(), true)
    }

    /// Lets `edit` work on `text` in a file beside the draft, and returns what it made of it.
    pub fn edit_elsewhere(
        &self,
        text: &str,
        edit: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<String> {
        let file = self.draft_file.with_extension("md");
        self.keep_draft(Some(text)).and_then(|()| save(&file, text.as_bytes(), true))?;
        let edited = edit(&file).and_then(|()| {
            let bytes = std::fs::read(&file).map_err(unable(&file))?;
            TextFile::read(&bytes).ok_or_else(|| Error::refused("it was not saved as Unicode text"))
        });
        let text = edited
            .map_err(|error| {
                error.with_hint(format!("what was saved there is in {}", file.display()))
            })?
            .text;
        self.keep_draft(Some(&text))?;
        std::fs::remove_file(&file).map_err(unable(&file)).map(|()| text)
    }

    /// Unless `overwrite`, a file that has changed on disk is left alone.
    pub fn save(mut self, text: &str, overwrite: bool) -> Result<Self> {
        let bytes = self.saved.with_text(text);
        match overwrite {
            true => save(&self.file, &bytes, true)?,
            false => save_unless_changed(&self.file, &self.base, &bytes)?,
        }
        (self.base, self.saved) =
            (Digest::of(&bytes), TextFile::read(&bytes).unwrap_or(self.saved));
        self.keep_draft(None).and_then(|()| self.pack()).map(|()| self)
    }

    /// For a revision, the archive to upload: its files, with the SKILL.md that was saved.
    pub fn archive_file(&self) -> Option<PathBuf> {
        self.origin.as_ref().map(|(skill, ..)| {
            self.file.with_file_name(format!("{}.zip", skill.summary().short_id()))
        })
    }

    pub fn pack(&self) -> Result<()> {
        let Some(((.., contents), archive)) = self.origin.as_ref().zip(self.archive_file()) else {
            return Ok(());
        };
        let bytes = std::fs::read(&self.file).map_err(unable(&self.file))?;
        save(&archive, &contents.with_skill_md(bytes.into())?, true)
    }
}
