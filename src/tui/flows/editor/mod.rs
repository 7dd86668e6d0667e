//! Editing a SKILL.md, here or in the user's own editor.

mod dialog;
mod drafts;
mod ranks;
mod text;

use std::path::{Path, PathBuf};

pub use dialog::AfterSave;
use dialog::Editor;

use crate::blocking;
use crate::model::Error;
use crate::package::skill_md_in;
use crate::text::number;
use crate::tui::context::{Context, Request};
use crate::tui::dialogs::{Question, wait_for};
use crate::tui::events::Event;
use crate::tui::keys::View;
use crate::tui::widgets::{Field, typed_path};
use crate::workflow::authoring::new_skill;
use crate::workflow::editing::SkillMdBuffer;

/// The text area lays out all its text at each key, so a longer one goes to `$EDITOR`.
const MAX_CHARACTERS: usize = 120_000;

pub fn open(folder: &Path, cx: &mut Context) {
    let (folder, drafts) = (folder.to_owned(), drafts_folder(cx));
    let read = |_| async move { blocking(move || SkillMdBuffer::open(&folder, &drafts)).await };
    wait_for(cx, "Opening", read, |buffer, cx| edit(buffer, announce, cx));
}

pub fn ask_for_new(cx: &mut Context) {
    let label = "Its name, such as release-notes:";
    cx.open(Question::prompt("New skill", label, Field::line(""), |question, cx| {
        open_new(question.clone(), cx)
    }));
}

/// Makes a skill in the workspace, and opens it. `question` comes back if that fails.
fn open_new(question: Question, cx: &mut Context) {
    let (root, name, drafts) = (cx.root.clone(), typed_path(&question.typed()), drafts_folder(cx));
    let make = move || {
        // A workspace that is itself a skill gets the new one beside it.
        let parent = skill_md_in(&root).and(root.parent());
        SkillMdBuffer::open(&new_skill(&parent.unwrap_or(&root).join(name))?, &drafts)
    };
    wait_for(
        cx,
        "Making",
        |_| async { Ok(blocking(make).await) },
        |made, cx| match made {
            Ok(buffer) => {
                cx.request(Request::Show(View::Workspace));
                announce(&buffer, cx);
                edit(buffer, announce, cx);
            }
            Err(error) => {
                cx.open(question);
                cx.show_errors("Not made", vec![error]);
            }
        },
    );
}

pub fn drafts_folder(cx: &Context) -> PathBuf {
    cx.tasks.world.data.join("drafts")
}

/// Does not wait for the file system to say so, since not every one does.
fn announce(buffer: &SkillMdBuffer, cx: &mut Context) {
    if let Some(folder) = buffer.file.parent() {
        cx.broadcast(Event::Edited(folder.to_owned()));
    }
}

pub fn edit(buffer: SkillMdBuffer, after_save: AfterSave, cx: &mut Context) {
    let length = buffer.saved.text.chars().count();
    if length <= MAX_CHARACTERS {
        if buffer.draft.is_some() {
            cx.say("Restored text that was never saved; undo takes it back");
        }
        return cx.open(Editor::new(buffer, after_save));
    }
    let text = format!(
        "This SKILL.md has {} characters, too many to edit here. Open it in $EDITOR?",
        number(length as u64)
    );
    cx.open(Question::new("Open", text, move |_, cx| {
        let buffer = buffer.clone();
        cx.edit_outside(
            |run_editor| run_editor(&buffer.file, 1).and_then(|()| buffer.pack()).map(|()| buffer),
            move |edited, cx| match edited {
                Ok(buffer) => after_save(&buffer, cx),
                Err(error) => cx.show_errors("Not edited", vec![error]),
            },
        );
    }));
}

/// Opens the SKILL.md of `folder` in `$EDITOR`, at a line.
pub fn open_outside(folder: &Path, line: usize, cx: &mut Context) {
    let (folder, path) = (folder.to_owned(), folder.to_owned());
    let missing = Error::refused(format!("{} has no SKILL.md to open", path.display()));
    cx.edit_outside(
        move |run_editor| run_editor(&skill_md_in(&path).ok_or(missing)?, line),
        |edited, cx| {
            cx.broadcast(Event::Edited(folder));
            cx.show_errors("Not edited", edited.err().into_iter().collect());
        },
    );
}
