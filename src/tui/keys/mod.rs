//! The keys in force: the table, with the user's changes. Dispatch, the footer, help, the palette
//! and `docs/keys.md` all come from here.

mod table;

use std::borrow::Cow;
use std::collections::BTreeMap;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
pub use table::{Command, Context, TOGETHER};

use crate::connect::Home;
use crate::model::{Error, Result};
use crate::text::nearest;

const NAMED_KEYS: [&str; 16] = [
    "Enter",
    "Esc",
    "Tab",
    "Shift-Tab",
    "Space",
    "Backspace",
    "Delete",
    "Insert",
    "Up",
    "Down",
    "Left",
    "Right",
    "Home",
    "End",
    "PgUp",
    "PgDn",
];

/// Keys by action, by context, as the settings have them.
type Rebindings = BTreeMap<String, BTreeMap<String, String>>;

#[derive(Clone)]
pub struct Binding {
    /// As [`name`] spells them, with spaces between.
    pub keys: Cow<'static, str>,
    pub command: Command,
    /// The footer's word for it; empty if it is not shown there.
    pub label: &'static str,
    pub help: &'static str,
}

impl Binding {
    pub fn first_key(&self) -> &str {
        self.keys.split(' ').next().unwrap_or_default()
    }

    fn has(&self, key: &str) -> bool {
        self.keys.split(' ').any(|own| own == key)
    }
}

/// `MoveTo(Active)` as `move-to-active`.
fn setting_name(value: impl std::fmt::Debug) -> String {
    let letters = format!("{value:?}").replace(['(', ')'], "");
    let spell =
        |c: char| if c.is_uppercase() { format!("-{}", c.to_lowercase()) } else { c.into() };
    letters.chars().map(spell).collect::<String>().split_off(1)
}

#[derive(Clone)]
pub struct Keymap(Vec<(Context, Vec<Binding>)>);

impl Default for Keymap {
    fn default() -> Self {
        Self(
            table::TABLE
                .iter()
                .map(|(context, _, bindings)| (*context, bindings.to_vec()))
                .collect(),
        )
    }
}

fn unknown(what: &str, name: &str, known: Vec<String>) -> Error {
    let hint = match nearest(name, known.iter().map(String::as_str)) {
        Some(meant) => format!("did you mean {meant}?"),
        None => format!("there are {}", known.join(", ")),
    };
    Error::invalid(format!("there is no {what} `{name}`")).with_hint(hint)
}

/// A key as someone may write it, spelled as [`name`] does.
fn spelled(key: &str) -> Result<String> {
    let lower = key.to_lowercase().replace('+', "-");
    let is_function = lower
        .strip_prefix('f')
        .and_then(|it| it.parse::<u8>().ok())
        .is_some_and(|it| (1..=12).contains(&it));
    match lower.strip_prefix("ctrl-") {
        _ if key.chars().count() == 1 => Ok(key.to_owned()),
        _ if is_function => Ok(key.to_uppercase()),
        Some(letter) if letter.len() == 1 => Ok(format!("Ctrl-{}", letter.to_uppercase())),
        _ => NAMED_KEYS
            .iter()
            .find(|it| it.eq_ignore_ascii_case(&lower))
            .map(|it| it.to_string())
            .ok_or_else(|| {
                Error::invalid(format!("`{key}` is not a key")).with_hint(format!(
                    "write one character, Ctrl-X, F1 to F12, or {}",
                    NAMED_KEYS.join(", ")
                ))
            }),
    }
}

impl Keymap {
    /// With the changes in `settings.toml`.
    pub fn from_settings(home: &Home) -> Result<Self> {
        #[derive(Default, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        struct Settings {
            keys: Rebindings,
        }
        let file = home.settings.join("settings.toml");
        let settings: Settings = crate::files::read_toml(&file)?.unwrap_or_default();
        Self::with(&settings.keys).map_err(|error| error.in_field(&file.to_string_lossy()))
    }

    fn with(rebindings: &Rebindings) -> Result<Self> {
        let mut map = Self::default();
        for (context, actions) in rebindings {
            let known = map.0.iter().map(|(own, _)| setting_name(own)).collect();
            let found = map.0.iter_mut().find(|(own, _)| setting_name(own) == *context);
            let (_, bindings) = found.ok_or_else(|| unknown("group of keys", context, known))?;
            for (action, keys) in actions {
                let known = bindings.iter().map(|it| setting_name(it.command)).collect();
                let found = bindings.iter_mut().find(|it| setting_name(it.command) == *action);
                let keys = keys.split_whitespace().map(spelled).collect::<Result<Vec<_>>>()?;
                found.ok_or_else(|| unknown("action", action, known))?.keys = keys.join(" ").into();
            }
        }
        let alone = map.0.iter().map(|(context, _)| vec![*context, Context::Anywhere]);
        let clash = table::TOGETHER
            .iter()
            .map(|it| it.to_vec())
            .chain(alone)
            .find_map(|contexts| map.clash(&contexts));
        clash.map_or(Ok(map), Err)
    }

    /// Two actions on one key, unless the table itself has one hide the other.
    fn clash(&self, contexts: &[Context]) -> Option<Error> {
        let all: Vec<&Binding> =
            contexts.iter().flat_map(|context| self.bindings(*context)).collect();
        all.iter().enumerate().flat_map(|(at, a)| all[..at].iter().map(move |b| (a, b))).find_map(
            |(a, b)| {
                let is_rebound = [a, b].iter().any(|it| matches!(it.keys, Cow::Owned(_)));
                let key = a
                    .keys
                    .split_whitespace()
                    .find(|key| is_rebound && a.command != b.command && b.has(key))?;
                let message = format!(
                    "`{key}` is the key of both {} and {}",
                    setting_name(b.command),
                    setting_name(a.command)
                );
                Some(
                    Error::invalid(message)
                        .with_hint("give one of them another key, or \"\" for none"),
                )
            },
        )
    }

    pub fn bindings(&self, context: Context) -> &[Binding] {
        self.0.iter().find(|(own, _)| *own == context).map_or(&[], |(_, bindings)| bindings)
    }

    /// The first key that gives `command` in `context`.
    pub fn key_for(&self, context: Context, command: Command) -> &str {
        self.bindings(context)
            .iter()
            .find(|it| it.command == command)
            .map_or("", Binding::first_key)
    }

    pub fn lookup(&self, contexts: &[Context], key: KeyEvent) -> Option<Command> {
        let name = name(key)?;
        contexts
            .iter()
            .flat_map(|context| self.bindings(*context))
            .find(|it| it.has(&name))
            .map(|it| it.command)
    }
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
        KeyCode::F(number) => format!("F{number}"),
        other => format!("{other:?}"),
    })
}

/// The whole table, as Markdown.
pub fn reference() -> String {
    let row = |it: &Binding| {
        format!(
            "| `{}` | {} | `{}` |\n",
            it.keys.replace(' ', "` `"),
            it.help,
            setting_name(it.command)
        )
    };
    let section = |(context, title, bindings): &(Context, &str, &[Binding])| {
        let rows: String = bindings.iter().map(row).collect();
        format!(
            "\n## {title}\n\n| Keys | Action | In `[keys.{}]` |\n|---|---|---|\n{rows}",
            setting_name(context)
        )
    };
    table::TABLE.iter().map(section).collect()
}
