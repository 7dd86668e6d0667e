//! The editor: saving, closing, and going on in `$EDITOR`.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use jiff::Timestamp;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use tui_textarea::TextArea;

use super::drafts::Drafts;
use super::ranks::RankPane;
use super::text::CheckedText;
use crate::blocking;
use crate::model::{Code, Error, Result};
use crate::package::fix_text;
use crate::present::{change, theme};
use crate::registry::Feature;
use crate::text::masked;
use crate::tui::context::{Component, Context};
use crate::tui::dialogs::Question;
use crate::tui::keys::{Command, Group};
use crate::tui::tasks::Pending;
use crate::tui::widgets::frame::split_rows;
use crate::tui::widgets::{Field, Motion, Popup, Typed};
use crate::workflow::editing::SkillMdBuffer;

pub type AfterSave = fn(&SkillMdBuffer, &mut Context);

/// What the user has asked for, by a key or in a question. It waits for a save that is under way.
enum Wish {
    Save,
    Overwrite,
    /// They have saved this in `$EDITOR`.
    SaveAs(String),
    Close,
    Discard,
    TryPrompt(String),
}

pub struct Editor {
    buffer: Arc<SkillMdBuffer>,
    text: CheckedText,
    ranks: RankPane,
    after_save: AfterSave,
    wish: Rc<Cell<Option<Wish>>>,
    saving: Pending<SkillMdBuffer>,
    drafts: Drafts,
    drafted_at: Option<Timestamp>,
    popup: Popup,
}

impl Editor {
    pub fn new(buffer: SkillMdBuffer, after_save: AfterSave) -> Self {
        let mut text = CheckedText::new(&buffer.saved.text);
        if let Some(draft) = &buffer.draft {
            text.replace(draft);
        }
        text.check(&buffer);
        Self {
            drafts: Drafts::new(buffer.draft.clone()),
            buffer: Arc::new(buffer),
            text,
            ranks: RankPane::default(),
            after_save,
            wish: Rc::default(),
            saving: Pending::default(),
            drafted_at: None,
            popup: Popup::default(),
        }
    }

    fn unsaved(&self) -> Option<&str> {
        Some(self.text.text()).filter(|text| *text != self.buffer.saved.text)
    }

    fn ask(&self, verb: &str, text: String, wish: fn() -> Wish, cx: &mut Context) {
        let mailbox = self.wish.clone();
        cx.open(Question::new(verb, text, move |_, _| mailbox.set(Some(wish()))).dangerous());
    }

    fn fulfil(&mut self, wish: Wish, cx: &mut Context) {
        match wish {
            Wish::Save => self.save(false, cx),
            Wish::Overwrite => self.save(true, cx),
            Wish::TryPrompt(prompt) => self.ranks.add(&prompt),
            Wish::SaveAs(text) => {
                self.text.replace(&text);
                self.text.check(&self.buffer);
                self.drafts.forget();
                if self.unsaved().is_some() {
                    self.save(false, cx);
                }
            }
            Wish::Close if self.unsaved().is_some() => {
                let text = "Discard what you have typed since the last save?";
                self.ask("Discard", text.into(), || Wish::Discard, cx);
            }
            Wish::Close | Wish::Discard => {
                let remove = self.drafts.write(&self.buffer, None);
                cx.tasks.detach(|| drop(remove()));
                cx.close();
            }
        }
    }

    fn save(&mut self, overwrite: bool, cx: &mut Context) {
        let (buffer, text) = (SkillMdBuffer::clone(&self.buffer), self.text.text().to_owned());
        // The draft comes first, so that no older one can land after the save.
        let keep_draft = self.drafts.write(&self.buffer, Some(&text));
        let save = move || {
            let _ = keep_draft();
            buffer.save(&text, overwrite)
        };
        self.saving = cx.tasks.spawn(|_| async { blocking(save).await });
    }

    fn saved(&mut self, result: Result<SkillMdBuffer>, cx: &mut Context) {
        match result {
            Ok(buffer) => {
                self.buffer = Arc::new(buffer);
                self.drafts.forget();
                if self.buffer.origin.is_none() {
                    cx.say("Saved");
                }
                (self.after_save)(&self.buffer, cx);
            }
            Err(error) => {
                self.wish.take();
                if error.code != Code::Aborted {
                    return cx.show_errors("Not saved", vec![error]);
                }
                let text = format!("{error}. Overwrite it with your text?");
                self.ask("Overwrite", text, || Wish::Overwrite, cx);
            }
        }
    }

    fn fix(&mut self, cx: &mut Context) {
        let (text, notes) = fix_text(self.text.text(), self.buffer.folder_name.as_deref());
        self.text.replace(&text);
        match notes.is_empty() {
            true => cx.warn("Nothing here can be mended by rule"),
            false => cx.say(masked(&format!("Fixed: {}", notes.join("; ")))),
        }
    }

    fn ask_for_prompt(&self, cx: &mut Context) {
        let (mailbox, label) = (self.wish.clone(), "What someone who needs this skill would ask:");
        cx.open(Question::prompt("Try a prompt", label, Field::line(""), move |question, _| {
            mailbox.set(Some(Wish::TryPrompt(question.typed())))
        }));
    }

    /// The text's, and the ranks' below it.
    fn areas(&self) -> (Rect, Rect) {
        let inside = self.popup.inside();
        split_rows(inside, inside.height - self.ranks.height(inside.height).min(inside.height))
    }

    fn go_on_outside(&self, cx: &mut Context) {
        let (buffer, mailbox) = (self.buffer.clone(), self.wish.clone());
        let (text, line) = (self.text.text().to_owned(), self.text.line());
        let before = text.clone();
        cx.edit_outside(
            move |run_editor| buffer.edit_elsewhere(&text, |file| run_editor(file, line)),
            move |edited, cx| match edited {
                Ok(text) if text == before => {}
                Ok(text) => mailbox.set(Some(Wish::SaveAs(text))),
                Err(error) => cx.show_errors("Not edited", vec![error]),
            },
        );
    }
}

impl Component for Editor {
    fn groups(&self) -> &'static [Group] {
        &[Group::Editor]
    }

    fn update(&mut self, body: Rect, cx: &mut Context) {
        self.popup = Popup::new(Popup::WHOLE, body);
        self.text.check(&self.buffer);
        if let Some(result) = self.saving.take() {
            self.saved(result, cx);
        }
        if self.saving.is_running() {
            return;
        }
        if let Some(wish) = self.wish.take() {
            self.fulfil(wish, cx);
            return self.ranks.follow(&self.buffer, self.text.text(), cx);
        }
        self.ranks.follow(&self.buffer, self.text.text(), cx);
        // The time moves once a second.
        if self.drafted_at.replace(cx.now) != Some(cx.now) {
            let unsaved = self.unsaved().map(str::to_owned);
            if let Err(error) = self.drafts.follow(&self.buffer, unsaved.as_deref(), &mut cx.tasks)
            {
                cx.warn(format!("No draft is being kept: {error}"));
            }
        }
    }

    fn draw(&self, _: &Context, buffer: &mut Buffer) {
        let name = match &self.buffer.origin {
            Some((skill, revision, _)) => {
                format!("{}@{revision}, as a new revision", change::name(&skill.summary()))
            }
            None => format!("{}/SKILL.md", self.buffer.folder_name.as_deref().unwrap_or_default()),
        };
        let is_unsaved = self.unsaved().is_some() && !self.saving.is_running();
        let title = format!("Edit {name}{}", if is_unsaved { " (unsaved)" } else { "" });
        self.popup.draw(&title, theme::ACCENT, buffer);
        let (text, ranks) = self.areas();
        self.text.draw(text, buffer);
        self.ranks.draw(ranks, buffer);
    }

    fn check(&self, command: Command, cx: &Context) -> Result<()> {
        if command == Command::TryPrompt {
            return cx.about.service.require(Feature::Discovery);
        }
        let needs_findings = matches!(command, Command::NextMatch | Command::Fix);
        match needs_findings && !self.text.has_findings() {
            true => Err(Error::refused("there are no findings")),
            false => Ok(()),
        }
    }

    fn is_loading(&self) -> bool {
        self.saving.is_running()
    }

    fn command(&mut self, command: Command, cx: &mut Context) {
        match command {
            Command::Save => self.wish.set(Some(Wish::Save)),
            Command::Undo => self.text.retrace(TextArea::undo),
            Command::Redo => self.text.retrace(TextArea::redo),
            Command::NextMatch => self.text.step_finding(true),
            Command::PreviousMatch => self.text.step_finding(false),
            Command::Move(motion) => self.text.go(motion, self.areas().0.height),
            Command::TryPrompt => self.ask_for_prompt(cx),
            Command::Fix => self.fix(cx),
            Command::EditOutside => self.go_on_outside(cx),
            _ => self.wish.set(Some(Wish::Close)),
        }
    }

    fn type_text(&mut self, typed: Typed, _: &mut Context) {
        self.text.take(typed);
    }

    fn scroll(&mut self, _: Position, motion: Motion, _: &mut Context) {
        (0..3).for_each(|_| self.text.go(motion, 0));
    }

    fn keep_unsaved(&mut self) -> Result<()> {
        let Some(text) = self.unsaved().map(str::to_owned) else { return Ok(()) };
        self.drafts.write(&self.buffer, Some(&text))()
    }
}
