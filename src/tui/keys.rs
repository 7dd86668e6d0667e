//! The one table of keys. Dispatch, the footer, help and `docs/keys.md` all come from it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::cursor::Motion;
use crate::model::State;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Move(Motion),
    ScrollPreview(Motion),
    /// Go in, or accept.
    Enter,
    /// Close, clear or go up, whichever is nearest.
    Back,
    Out,
    Next,
    Previous,
    NextTab,
    PreviousTab,
    Zoom,
    Raw,
    Search,
    NextMatch,
    PreviousMatch,
    Mark,
    MarkAll,
    Upload,
    UploadAndServe,
    States,
    MoveTo(State),
    MakeDefault,
    RollBack,
    Edit,
    Save,
    Download,
    Copy,
    Delete,
    Refresh,
    Switch,
    Help,
    Suspend,
    Quit,
}

/// Where a binding applies. Several are active at once, and the first that has the key wins.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Context {
    Registry,
    Lifecycle,
    Moving,
    Searching,
    Path,
    Review,
    Form,
    Menu,
    Buttons,
    Prompt,
    Help,
    Notice,
    Anywhere,
}

impl Context {
    pub fn title(self) -> &'static str {
        match self {
            Self::Registry => "Registry",
            Self::Lifecycle => "States",
            Self::Moving => "Moving",
            Self::Searching => "Typing a filter or a search",
            Self::Path => "Upload: the path",
            Self::Review => "Upload: the review",
            Self::Form => "Editing metadata",
            Self::Menu => "Menus",
            Self::Buttons => "Questions",
            Self::Prompt => "Prompts",
            Self::Help => "Help",
            Self::Notice => "Messages",
            Self::Anywhere => "Anywhere",
        }
    }
}

pub struct Binding {
    /// As [`name`] spells them, with spaces between.
    pub keys: &'static str,
    pub command: Command,
    /// The footer's word for it; empty if it is not shown there.
    pub label: &'static str,
    pub help: &'static str,
}

const fn key(
    keys: &'static str,
    command: Command,
    label: &'static str,
    help: &'static str,
) -> Binding {
    Binding { keys, command, label, help }
}

use Command::*;

/// Within a context, the bindings that come first are the last to leave a narrow footer.
#[rustfmt::skip]
const TABLE: &[(Context, &[Binding])] = &[
    (Context::Registry, &[
        key("u", Upload, "upload", "Upload a folder or a ZIP, after validating it"),
        key("m", MakeDefault, "make default", "Make the selected revision the default"),
        key("s", States, "state", "Choose a state from a menu"),
        key("r", RollBack, "roll back", "Return to the previous default revision"),
        key("/", Search, "filter", "Filter the skills; in the preview, find text"),
        key("n", NextMatch, "next", "Next match in the preview"),
        key("Enter l Right", Enter, "open", "Go in: skills, revisions, preview, file"),
        key("]", NextTab, "tab", "Next tab of the preview"),
        key("e", Edit, "edit", "Edit the display name, description and labels"),
        key("d", Delete, "delete", "Delete the skill or, among revisions, the revision"),
        key("w", Download, "download", "Write a served revision's archive to a file"),
        key("Space", Mark, "mark", "Mark the skill; marked skills take an action together"),
        key("v", Raw, "raw", "Show SKILL.md as written, or rendered"),
        key("*", MarkAll, "", "Mark all the skills shown, or none"),
        key("y", Copy, "", "Copy the skill's URN"),
        key("Esc", Back, "", "Clear the search, the filter or the marks, or go back"),
        key("h Left", Out, "", "Go back"),
        key("Tab", Next, "", "Next pane"),
        key("Shift-Tab", Previous, "", "Previous pane"),
        key("[", PreviousTab, "", "Previous tab of the preview"),
        key("N", PreviousMatch, "", "Previous match in the preview"),
        key("J", ScrollPreview(Motion::Down), "", "Scroll the preview down, from any pane"),
        key("K", ScrollPreview(Motion::Up), "", "Scroll the preview up, from any pane"),
        key("+", Zoom, "", "Enlarge the pane, or shrink it again"),
        key("R", Refresh, "", "Refresh now"),
        key("c", Switch, "", "Connect to another registry"),
        key("?", Help, "help", "List the keys"),
        key("q", Quit, "quit", "Quit"),
    ]),
    (Context::Lifecycle, &[
        key("a", MoveTo(State::Active), "activate", "Activate: serve the default revision"),
        key("x", MoveTo(State::Disabled), "", "Disable: stop serving it"),
        key("p", MoveTo(State::Deprecated), "", "Deprecate: serve it with a notice"),
        key("X", MoveTo(State::Decommissioned), "", "Decommission: retire it for ever"),
    ]),
    (Context::Moving, &[
        key("j Down", Move(Motion::Down), "", "Down"),
        key("k Up", Move(Motion::Up), "", "Up"),
        key("Ctrl-D PgDn", Move(Motion::PageDown), "", "A page down"),
        key("Ctrl-U PgUp", Move(Motion::PageUp), "", "A page up"),
        key("g Home", Move(Motion::First), "", "To the first"),
        key("G End", Move(Motion::Last), "", "To the last"),
    ]),
    (Context::Searching, &[
        key("Enter", Enter, "keep", "Keep it, and stop typing"),
        key("Esc", Back, "clear", "Clear it"),
        key("Down Ctrl-N", Move(Motion::Down), "next", "Next result"),
        key("Up Ctrl-P", Move(Motion::Up), "previous", "Previous result"),
    ]),
    (Context::Path, &[
        key("Enter", Enter, "validate", "Validate the path, and review it"),
        key("Tab", Next, "complete", "Complete the path"),
        key("Down Ctrl-N", Move(Motion::Down), "choose", "Next suggestion"),
        key("Up Ctrl-P", Move(Motion::Up), "", "Previous suggestion"),
        key("Esc", Back, "cancel", "Cancel"),
    ]),
    (Context::Review, &[
        key("Enter", Enter, "upload", "Upload"),
        key("a", UploadAndServe, "upload and serve", "Upload, make it the default and activate"),
        key("e", Edit, "edit", "Open SKILL.md in $EDITOR, then validate again"),
        key("R", Refresh, "recheck", "Validate again"),
        key("Esc q", Back, "back", "Back to the path"),
        key("?", Help, "help", "List the keys"),
    ]),
    (Context::Form, &[
        key("Ctrl-S", Save, "save", "Save"),
        key("Enter", Enter, "", "Save; after a label, start the next"),
        key("Tab", Next, "next field", "Next field"),
        key("Shift-Tab", Previous, "", "Previous field"),
        key("Esc", Back, "cancel", "Cancel"),
    ]),
    (Context::Menu, &[
        key("Enter", Enter, "choose", "Choose"),
        key("Esc q", Back, "cancel", "Cancel"),
    ]),
    (Context::Buttons, &[
        key("Enter", Enter, "choose", "Press the selected button"),
        key("Tab Shift-Tab Left Right", Next, "other button", "Select the other button"),
        key("Esc q n", Back, "cancel", "Cancel"),
    ]),
    (Context::Prompt, &[
        key("Enter", Enter, "confirm", "Go ahead"),
        key("Esc", Back, "cancel", "Cancel"),
    ]),
    (Context::Help, &[
        key("/", Search, "search", "Search the keys"),
        key("Esc q ? Enter", Back, "close", "Close"),
    ]),
    (Context::Notice, &[
        key("Esc Enter q", Back, "dismiss", "Dismiss"),
    ]),
    (Context::Anywhere, &[
        key("Ctrl-Z", Suspend, "", "Suspend"),
        key("Ctrl-C", Quit, "", "Quit"),
    ]),
];

pub fn bindings(context: Context) -> &'static [Binding] {
    TABLE.iter().find(|(own, _)| *own == context).map_or(&[], |(_, bindings)| bindings)
}

impl Binding {
    pub fn first_key(&self) -> &'static str {
        self.keys.split(' ').next().unwrap_or_default()
    }
}

/// The first key that gives `command` in `context`.
pub fn key_for(context: Context, command: Command) -> &'static str {
    bindings(context)
        .iter()
        .find(|binding| binding.command == command)
        .map_or("", Binding::first_key)
}

pub fn lookup(contexts: &[Context], key: KeyEvent) -> Option<Command> {
    let name = name(key)?;
    let mut active = contexts.iter().flat_map(|context| bindings(*context));
    active
        .find(|binding| binding.keys.split(' ').any(|key| key == name))
        .map(|binding| binding.command)
}

fn name(key: KeyEvent) -> Option<String> {
    Some(match key.code {
        _ if key.modifiers.contains(KeyModifiers::ALT) => return None,
        KeyCode::Char(c) if key.modifiers.contains(KeyModifiers::CONTROL) => {
            format!("Ctrl-{}", c.to_ascii_uppercase())
        }
        KeyCode::Char(' ') => "Space".into(),
        KeyCode::Char(c) => c.into(),
        KeyCode::BackTab => "Shift-Tab".into(),
        KeyCode::PageDown => "PgDn".into(),
        KeyCode::PageUp => "PgUp".into(),
        other => format!("{other:?}"),
    })
}

/// The whole table, as Markdown.
pub fn reference() -> String {
    let section = |(context, bindings): &(Context, &[Binding])| {
        let row = |binding: &Binding| {
            format!("| `{}` | {} |\n", binding.keys.replace(' ', "` `"), binding.help)
        };
        format!(
            "\n## {}\n\n| Keys | Action |\n|---|---|\n{}",
            context.title(),
            bindings.iter().map(row).collect::<String>()
        )
    };
    TABLE.iter().map(section).collect()
}
