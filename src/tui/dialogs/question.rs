//! A question: a text that may be long, perhaps a line to type, and two buttons.

use std::cell::RefCell;
use std::rc::Rc;

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::{Line, Span};

use crate::present::{Sheet, theme};
use crate::tui::context::{Component, Context};
use crate::tui::keys::{Command, Group};
use crate::tui::tasks::Pending;
use crate::tui::widgets::frame::{draw_lines, split_rows};
use crate::tui::widgets::{Field, Motion, Popup, Strip, TextPane, Typed};

type GoAhead = Rc<dyn Fn(&Question, &mut Context)>;

/// A copy of one can be opened again with what was typed, if what it started has failed.
#[derive(Clone)]
pub struct Question {
    title: String,
    verb: String,
    compose: Rc<dyn Fn(&mut Sheet)>,
    go_ahead: GoAhead,
    input: Option<Input>,
    late: Option<Rc<RefCell<LateText>>>,
    agrees: bool,
    is_dangerous: bool,
    is_confirmation: bool,
    width: u16,
    popup: Popup,
    text: TextPane,
    /// Where the input and the buttons are.
    below: Rect,
}

/// A paragraph after the text, and what will take its place.
struct LateText {
    text: String,
    coming: Pending<String>,
}

#[derive(Clone)]
struct Input {
    label: String,
    field: Field,
    /// If there are any, one of them must be typed.
    accepted: Vec<String>,
    is_mistyped: bool,
}

impl Question {
    pub fn composed(
        verb: impl Into<String>,
        compose: impl Fn(&mut Sheet) + 'static,
        go_ahead: impl Fn(&Self, &mut Context) + 'static,
    ) -> Self {
        let verb = verb.into();
        Self {
            title: verb.clone(),
            verb,
            compose: Rc::new(compose),
            go_ahead: Rc::new(go_ahead),
            input: None,
            late: None,
            agrees: true,
            is_dangerous: false,
            is_confirmation: true,
            width: Popup::USUAL,
            popup: Popup::default(),
            text: TextPane::default(),
            below: Rect::ZERO,
        }
    }

    pub fn new(verb: &str, text: String, go_ahead: impl Fn(&Self, &mut Context) + 'static) -> Self {
        Self::composed(verb, move |sheet| sheet.push_text(&text, theme::PLAIN), go_ahead)
    }

    /// It only asks for a line of text, so that can be typed and entered ahead.
    pub fn prompt(
        title: &str,
        label: impl Into<String>,
        field: Field,
        go_ahead: impl Fn(&Self, &mut Context) + 'static,
    ) -> Self {
        let question = Self::composed("OK", |_| (), go_ahead).with_field(label, field);
        Self { title: title.to_owned(), is_confirmation: false, ..question }
    }

    pub fn with_field(self, label: impl Into<String>, field: Field) -> Self {
        let input = Input { label: label.into(), field, accepted: Vec::new(), is_mistyped: false };
        Self { input: Some(input), ..self }
    }

    /// It goes ahead only once one of `words` has been typed. It asks for the first.
    pub fn with_words_to_type(self, words: Vec<String>) -> Self {
        let label = format!("Type {} to go ahead:", words.first().map_or("", String::as_str));
        let input = Input { label, field: Field::line(""), accepted: words, is_mistyped: false };
        Self { input: Some(input), agrees: true, ..self }
    }

    /// `meanwhile` is shown until `text` has come. The question can be answered without it.
    pub fn with_late_text(self, meanwhile: &str, text: Pending<String>) -> Self {
        Self {
            late: Some(Rc::new(RefCell::new(LateText {
                text: meanwhile.to_owned(),
                coming: text,
            }))),
            ..self
        }
    }

    fn compose_text(&mut self, width: usize) {
        let mut late = self.late.as_ref().map(|it| it.borrow_mut());
        if let Some(LateText { text, coming }) = late.as_deref_mut()
            && let Some(result) = coming.take()
        {
            *text = result.unwrap_or_else(|error| format!("That could not be read: {error}"));
            self.text = TextPane::default();
        }
        self.text.compose(width, |sheet| {
            (self.compose)(sheet);
            if let Some(LateText { text, .. }) = late.as_deref().filter(|it| !it.text.is_empty()) {
                sheet.gap();
                sheet.push_text(text, theme::PLAIN);
            }
        });
    }

    pub fn wide(self) -> Self {
        Self { width: Popup::WHOLE, ..self }
    }

    pub fn starting_on_cancel(self, is_so: bool) -> Self {
        Self { agrees: self.agrees && !is_so, ..self }
    }

    /// It is red, and starts on Cancel.
    pub fn dangerous(self) -> Self {
        Self { is_dangerous: true, agrees: false, ..self }
    }

    pub fn typed(&self) -> String {
        self.input.as_ref().map(|input| input.field.text()).unwrap_or_default()
    }

    fn buttons(&self) -> Strip<bool> {
        let mut strip = Strip::default();
        for (word, agrees) in [(&*self.verb, true), ("Cancel", false)] {
            let button = match agrees == self.agrees {
                true => Span::styled(format!("[ {word} ]"), theme::SELECTED),
                false => Span::raw(format!("  {word}  ")),
            };
            strip.push(button, agrees);
            strip.push_text("  ");
        }
        strip
    }

    fn buttons_area(&self) -> Rect {
        split_rows(self.below, self.below.height.saturating_sub(1)).1
    }

    /// The rows between the text and the field.
    fn field_label(&self, width: usize) -> Sheet {
        let mut sheet = Sheet::new(width);
        if let Some(input) = &self.input {
            let lead = if input.is_mistyped { "That does not match. " } else { "" };
            sheet.push(vec![Span::styled(lead, theme::BAD), input.label.as_str().into()]);
        }
        sheet
    }

    fn press(&mut self, agrees: bool, cx: &mut Context) {
        if let Some(input) = &mut self.input
            && agrees
            && !input.accepted.is_empty()
            && !input.accepted.iter().any(|word| word == input.field.text().trim())
        {
            input.is_mistyped = true;
            return;
        }
        cx.close();
        if agrees {
            (self.go_ahead)(self, cx);
        }
    }
}

impl Component for Question {
    fn groups(&self) -> &'static [Group] {
        if self.input.is_some() { &[Group::Prompt] } else { &[Group::Buttons, Group::Moving] }
    }

    fn update(&mut self, body: Rect, _: &mut Context) {
        let popup = Popup::new(self.width, body);
        self.compose_text(popup.width());
        let input_rows = match self.input {
            Some(_) => {
                self.field_label(popup.width()).rows().len() + 1 + usize::from(self.text.rows() > 0)
            }
            None => 0,
        };
        let below = input_rows + 2;
        self.popup = popup.with_rows(self.text.rows() + below);
        // In a small window it is the text that gives way.
        let inside = self.popup.inside();
        let (text, below) = split_rows(inside, inside.height.saturating_sub(below as u16));
        self.text.place(text);
        self.below = below;
    }

    fn draw(&self, _: &Context, buffer: &mut Buffer) {
        let style = if self.is_dangerous { theme::BAD } else { theme::ACCENT };
        self.popup.draw(&self.title, style, buffer);
        self.text.draw(buffer);
        if let Some(input) = &self.input {
            let label = self.field_label(self.popup.width());
            let gap = (self.text.rows() > 0).then(Line::default);
            let rest = draw_lines(gap.into_iter().chain(label.rows().to_vec()), self.below, buffer);
            input.field.draw(split_rows(rest, 1).0, buffer);
        }
        draw_lines([self.buttons().line], self.buttons_area(), buffer);
    }

    fn is_answer(&self, command: Command) -> bool {
        self.is_confirmation && command == Command::Enter
    }

    fn label(&self, command: Command) -> Option<&'static str> {
        (command == Command::Enter && !self.agrees).then_some("choose")
    }

    fn command(&mut self, command: Command, cx: &mut Context) {
        match command {
            Command::Next => self.agrees = !self.agrees,
            Command::Move(motion) => self.text.go(motion),
            Command::Enter => self.press(self.agrees, cx),
            _ => cx.close(),
        }
    }

    fn type_text(&mut self, typed: Typed, _: &mut Context) {
        if let Some(input) = &mut self.input {
            input.field.take(typed);
            input.is_mistyped = false;
        }
    }

    fn click(&mut self, at: Position, cx: &mut Context) {
        if let Some(agrees) = self.buttons().target_at(self.buttons_area(), at) {
            self.press(agrees, cx);
        }
    }

    fn scroll(&mut self, _: Position, motion: Motion, _: &mut Context) {
        self.text.stride(motion);
    }
}
