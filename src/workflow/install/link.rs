//! The link by which Claude Code finds an installed skill.

use std::path::{Path, PathBuf};

use super::root::InstallRoot;
use crate::files;
use crate::model::{Result, SkillName};

/// The way from Claude Code's folder to the skills. Absent if the two are one folder.
#[derive(Clone)]
pub(super) struct Linking(Option<PathBuf>);

impl Linking {
    /// This makes both folders.
    pub fn at(site: &InstallRoot) -> Result<Self> {
        let real = |folder: &Path| {
            std::fs::create_dir_all(folder)
                .and_then(|()| folder.canonicalize())
                .map_err(files::unable(folder))
        };
        let (skills, claude) = (real(&site.skills)?, real(&site.claude)?);
        Ok(Self(
            (skills != claude).then(|| pathdiff::diff_paths(&skills, claude).unwrap_or(skills)),
        ))
    }

    pub fn target(&self, name: &SkillName) -> Option<PathBuf> {
        Some(self.0.as_ref()?.join(name.as_str()))
    }
}

pub(super) struct Link<'a> {
    site: &'a InstallRoot,
    name: &'a SkillName,
    pub path: PathBuf,
}

impl<'a> Link<'a> {
    pub fn to(site: &'a InstallRoot, name: &'a SkillName) -> Self {
        Self { site, name, path: site.claude.join(name.as_str()) }
    }

    pub fn is_there(&self) -> bool {
        let InstallRoot { skills, claude, .. } = self.site;
        let is_ours = |target: PathBuf| {
            let parent = target.parent().and_then(|it| claude.join(it).canonicalize().ok());
            target.ends_with(self.name.as_str())
                && parent.is_some()
                && parent == skills.canonicalize().ok()
        };
        self.path.read_link().is_ok_and(is_ours)
    }

    /// Where git cannot make a link, it writes the target into a file.
    pub fn is_there_as_text(&self, target: &Path) -> bool {
        let text = files::read_text(&self.path).ok().flatten();
        text.is_some_and(|text| target == Path::new(&text))
    }
}
