//! The keys in force: the table, with the user's changes. Dispatch, the footer, help, the palette
//! and `docs/keys.md` all come from here.

mod command;
mod names;
mod table;

use std::collections::BTreeMap;

pub use command::{Command, Group, View};
use crossterm::event::KeyEvent;
pub use table::Binding;
use table::{Section, TABLE};

use crate::model::{Error, Result};
use crate::text::nearest;

/// Keys by action, by group, as the settings have them.
pub type Rebindings = BTreeMap<String, BTreeMap<String, String>>;

impl Binding {
    pub fn first_key(&self) -> &str {
        self.keys.split(' ').next().unwrap_or_default()
    }

    fn has(&self, key: &str) -> bool {
        self.keys.split(' ').any(|own| own == key)
    }
}

impl Group {
    pub fn title(self) -> &'static str {
        TABLE.iter().find(|it| it.group == self).map_or("", |it| it.title)
    }

    /// Whether some screen or dialog takes the keys of both at once.
    fn meets(self, other: Self) -> bool {
        // The first screen's keys lie over those of the Registry.
        let both = [self, other].map(|it| if it == Self::Welcome { Self::Registry } else { it });
        let in_a_view = |view: &View| both.iter().all(|it| view.groups().contains(it));
        self == other || [self, other].contains(&Self::Anywhere) || View::ALL.iter().any(in_a_view)
    }
}

#[derive(Clone)]
struct Entry {
    group: Group,
    binding: Binding,
    /// The keys that the user has given it, beyond those of the table.
    chosen: Vec<String>,
}

#[derive(Clone)]
pub struct Keymap(Vec<Entry>);

impl Default for Keymap {
    fn default() -> Self {
        let entries = TABLE.iter().flat_map(|Section { group, bindings, .. }| {
            bindings.iter().map(|it| Entry {
                group: *group,
                binding: it.clone(),
                chosen: Vec::new(),
            })
        });
        Self(entries.collect())
    }
}

fn unknown(what: &str, name: &str, known: Vec<&str>) -> Error {
    let hint = match nearest(name, known.iter().copied()) {
        Some(meant) => format!("did you mean {meant}?"),
        None => format!("there are {}", known.join(", ")),
    };
    Error::invalid(format!("there is no {what} `{name}`")).with_hint(hint)
}

impl Keymap {
    pub fn with(rebindings: &Rebindings) -> Result<Self> {
        let mut map = Self::default();
        for (group, actions) in rebindings {
            let section = TABLE.iter().find(|it| it.name == group).ok_or_else(|| {
                unknown("group of keys", group, TABLE.iter().map(|it| it.name).collect())
            })?;
            for (action, keys) in actions {
                map.rebind(section, action, keys)?;
            }
        }
        for entry in map.0.clone() {
            entry.chosen.iter().try_for_each(|key| map.take_from_others(&entry, key))?;
        }
        Ok(map)
    }

    fn rebind(&mut self, section: &Section, action: &str, keys: &str) -> Result<()> {
        let found =
            self.0.iter_mut().find(|it| it.group == section.group && it.binding.name == action);
        let entry = found.ok_or_else(|| {
            unknown("action", action, section.bindings.iter().map(|it| it.name).collect())
        })?;
        let keys = keys.split_whitespace().map(names::spelled).collect::<Result<Vec<_>>>()?;
        entry.chosen = keys.iter().filter(|key| !entry.binding.has(key)).cloned().collect();
        entry.binding.keys = keys.join(" ").into();
        Ok(())
    }

    /// The user's key wins over the table's, so that a key of a later release spoils no settings.
    /// It is an error if they have chosen it twice, or if it is a way out.
    fn take_from_others(&mut self, owner: &Entry, key: &str) -> Result<()> {
        let rivals = self.0.iter_mut().filter(|it| {
            it.group.meets(owner.group)
                && it.binding.command != owner.binding.command
                && it.binding.has(key)
        });
        for Entry { binding, chosen, .. } in rivals {
            let is_way_out = matches!(binding.command, Command::Quit | Command::Back);
            if is_way_out || chosen.iter().any(|it| it == key) {
                let (one, other) = (owner.binding.name, binding.name);
                return Err(Error::invalid(format!(
                    "`{key}` is the key of both {one} and {other}"
                ))
                .with_hint("give one of them another key, or \"\" for none"));
            }
            let kept: Vec<&str> = binding.keys.split(' ').filter(|it| *it != key).collect();
            binding.keys = kept.join(" ").into();
        }
        Ok(())
    }

    pub fn bindings(&self, group: Group) -> impl Iterator<Item = &Binding> {
        self.0.iter().filter(move |it| it.group == group).map(|it| &it.binding)
    }

    fn in_groups(&self, groups: &[Group]) -> impl Iterator<Item = &Binding> {
        groups.iter().flat_map(|group| self.bindings(*group))
    }

    /// The bindings whose first key works, since no earlier group has it.
    pub fn reachable(&self, groups: &[Group]) -> Vec<&Binding> {
        let mut found: Vec<&Binding> = Vec::new();
        for binding in self.in_groups(groups).filter(|it| !it.keys.is_empty()) {
            if !found.iter().any(|earlier| earlier.has(binding.first_key())) {
                found.push(binding);
            }
        }
        found
    }

    /// The first key that gives `command` in `group`.
    pub fn key_for(&self, group: Group, command: Command) -> &str {
        self.first_key(&[group], command)
    }

    pub fn first_key(&self, groups: &[Group], command: Command) -> &str {
        self.in_groups(groups).find(|it| it.command == command).map_or("", Binding::first_key)
    }

    pub fn lookup(&self, groups: &[Group], key: KeyEvent) -> Option<Command> {
        let name = names::name(key)?;
        self.in_groups(groups).find(|it| it.has(&name)).map(|it| it.command)
    }
}

/// The whole table, as Markdown.
pub fn reference() -> String {
    let row = |it: &Binding| {
        format!("| `{}` | {} | `{}` |\n", it.keys.replace(' ', "` `"), it.help, it.name)
    };
    let section = |Section { name, title, bindings, .. }: &Section| {
        let rows: String = bindings.iter().map(row).collect();
        format!("\n## {title}\n\n| Keys | Action | In `[keys.{name}]` |\n|---|---|---|\n{rows}")
    };
    TABLE.iter().map(section).collect()
}
