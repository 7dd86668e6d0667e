//! What a screen or a dialog can tell the others, and what it can ask of the terminal.

use std::path::{Path, PathBuf};

use super::tasks::Task;
use crate::model::{AgentId, Result, RevisionId, SetName, SkillId};
use crate::registry::FoundLine;

/// News for every screen and dialog.
#[derive(Clone, Debug)]
pub enum Event {
    /// The user has asked for everything to be read again.
    Refresh,
    /// Select this skill.
    Reveal(SkillId, Landing),
    RevealAgent(AgentId),
    /// Filter the skills by this set.
    RevealSet(SetName),
    /// Select the grants of the skill that is selected in the Registry.
    RevealGrants,
    /// An action on these skills is done, so their marks have served.
    Finished(Vec<SkillId>),
    /// The same, for the skills in these folders.
    Uploaded(Vec<PathBuf>),
    /// The skill in this folder was made or changed from here.
    Edited(PathBuf),
    /// Skills were installed or uninstalled.
    Installed,
    /// The file system says that these paths have changed.
    FilesChanged(Vec<PathBuf>),
}

/// What to show of a skill that is revealed.
#[derive(Clone, Debug)]
pub enum Landing {
    Skill,
    Revision(RevisionId),
    Line(FoundText),
    /// Without `from`, it is compared with the revision before it.
    Diff {
        from: Option<RevisionId>,
        to: RevisionId,
    },
}

/// Some text, and a line that has it.
#[derive(Clone, Debug, PartialEq)]
pub struct FoundText {
    pub text: String,
    pub at: FoundLine,
}

/// Runs the user's editor on a file, at a line.
pub type RunEditor<'a> = &'a mut dyn FnMut(&Path, usize) -> Result<()>;

pub enum Effect {
    Run(Task),
    Copy(String),
    /// Work that may hand the terminal to the user's editor.
    Edit(Box<dyn FnOnce(RunEditor)>),
    /// Report changes in these folders too.
    Watch(Vec<PathBuf>),
    Suspend,
    Quit,
}
