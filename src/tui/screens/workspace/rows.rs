//! The Workspace's rows, under a heading for each place.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use ratatui::text::{Line, Span};

use crate::present::budget::Uses;
use crate::present::theme;
use crate::text::{age, count};
use crate::tui::context::Context;
use crate::tui::widgets::{Head, Item};
use crate::workflow::places::{CodingAgent, Readers};
use crate::workflow::workspace::{Duplicate, Gathered, Local, SyncStatus};

#[derive(Clone, Copy)]
pub enum Column {
    Name,
    Status,
    Findings,
    Managed,
    Agents,
    Used,
}

const COLUMNS: [(Column, &str, usize, usize); 6] = [
    (Column::Name, "Name", 28, 60),
    (Column::Status, "Status", 14, 40),
    (Column::Findings, "Findings", 9, 13),
    (Column::Managed, "Managed", 10, 10),
    (Column::Agents, "Loaded by", 11, 34),
    (Column::Used, "Used", 5, 5),
];

pub enum Entry {
    Heading(String),
    Skill(Box<Listed>),
}

#[derive(Clone, PartialEq)]
pub struct Listed {
    pub path: PathBuf,
    pub links: Vec<PathBuf>,
    pub readers: Readers,
    pub duplicates: Vec<Duplicate>,
    pub standing: Vec<SyncStatus>,
    /// In the order of [`COLUMNS`].
    cells: [Line<'static>; 6],
    place: String,
}

impl Entry {
    pub fn listed(&self) -> Option<&Listed> {
        if let Self::Skill(listed) = self { Some(listed) } else { None }
    }

    pub fn path(&self) -> Option<PathBuf> {
        self.listed().map(|it| it.path.clone())
    }
}

impl Item for Entry {
    type Key = Option<PathBuf>;

    fn key(&self) -> Option<PathBuf> {
        self.path()
    }

    fn words(&self) -> String {
        let words = |it: &Listed| {
            format!("{} {}", it.cells.each_ref().map(Line::to_string).join(" "), it.place)
        };
        self.listed().map(words).unwrap_or_default()
    }

    fn is_heading(&self) -> bool {
        self.listed().is_none()
    }
}

impl Listed {
    pub fn cell(&self, column: Column) -> Line<'static> {
        self.cells[column as usize].clone()
    }
}

/// Those of the columns in which some row has something.
pub fn heads(entries: &[Entry]) -> Vec<Head<Column>> {
    let head = |(column, title, least, most): (Column, &str, usize, usize)| {
        let cells = entries.iter().filter_map(Entry::listed).map(|it| &it.cells[column as usize]);
        let width = cells.map(Line::width).max().filter(|width| *width > 0)?;
        Some(Head::text(column, title, least, width.min(most)))
    };
    COLUMNS.into_iter().filter_map(head).collect()
}

/// From the workspace's folder, or from the home folder.
pub fn shown_path(path: &Path, root: &Path) -> String {
    let base = if path == root { root.parent().unwrap_or(root) } else { root };
    let in_home = || Some(Path::new("~").join(path.strip_prefix(std::env::home_dir()?).ok()?));
    let shown = path.strip_prefix(base).ok().map(Path::to_owned).or_else(in_home);
    shown.as_deref().unwrap_or(path).display().to_string()
}

/// In the order in which they are listed.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Own,
    Duplicates,
    Project(String),
    Home(String),
}

pub fn entries(
    skills: Vec<Gathered>,
    uses: Option<&Uses>,
    cx: &Context,
    standing: impl Fn(&Local) -> Vec<SyncStatus>,
) -> Vec<Entry> {
    let root = &cx.root;
    let mut namesakes = HashMap::<_, usize>::new();
    for Gathered { local, .. } in skills.iter().filter(|it| !it.local.is_installed) {
        *namesakes.entry(local.path.file_name()).or_default() += 1;
    }
    let mut sections = BTreeMap::<Section, Vec<(&str, Listed)>>::new();
    for Gathered { local, links, readers, duplicates } in skills {
        let folder = local.path.file_name().unwrap_or_default().display().to_string();
        let parent = local.path.parent().filter(|_| local.is_installed || !duplicates.is_empty());
        let place = parent.map(|it| shown_path(it, root)).unwrap_or_default();
        let (section, name) = if !duplicates.is_empty() {
            let short =
                Span::styled(format!(" {}", place.trim_end_matches("/skills")), theme::QUIET);
            (Section::Duplicates, Line::from(vec![folder.into(), short]))
        } else if local.is_personal {
            (Section::Home(place.clone()), folder.into())
        } else if local.is_installed {
            (Section::Project(place.clone()), folder.into())
        } else if namesakes[&local.path.file_name()] > 1 {
            (Section::Own, shown_path(&local.path, root).into())
        } else {
            (Section::Own, folder.into())
        };
        let standing = standing(local);
        let used = match uses
            .filter(|_| readers.contains(&CodingAgent::ClaudeCode))
            .map(|it| it.get(&local.name))
        {
            Some(Some(it)) => Line::from(age(it.last_used_at, cx.now)),
            Some(None) => Span::styled("never", theme::QUIET).into(),
            None => Line::default(),
        };
        let cells = [
            name,
            status(&standing, &duplicates),
            verdict(local),
            manager(local),
            agents(&readers),
            used,
        ];
        let listed =
            Listed { path: local.path.clone(), links, readers, duplicates, standing, cells, place };
        sections.entry(section).or_default().push((&local.name, listed));
    }
    let mut entries = Vec::new();
    for (section, mut rows) in sections {
        entries.push(Entry::Heading(match section {
            Section::Own => "This folder".to_owned(),
            Section::Duplicates => {
                rows.sort_by_key(|(name, _)| *name);
                "Duplicates".to_owned()
            }
            Section::Project(place) | Section::Home(place) => place,
        }));
        entries.extend(rows.into_iter().map(|(_, listed)| Entry::Skill(Box::new(listed))));
    }
    entries
}

fn status(standing: &[SyncStatus], duplicates: &[Duplicate]) -> Line<'static> {
    let word = |status: &SyncStatus| {
        let style = match status {
            SyncStatus::Same
            | SyncStatus::Published
            | SyncStatus::Pinned
            | SyncStatus::Elsewhere => theme::QUIET,
            SyncStatus::Unpublished | SyncStatus::Waiting => theme::ACCENT,
            SyncStatus::Disabled
            | SyncStatus::Decommissioned
            | SyncStatus::Rejected
            | SyncStatus::Withdrawn
            | SyncStatus::NotServed => theme::BAD,
            _ => theme::CAUTION,
        };
        Span::styled(status.as_str(), style)
    };
    let differs = duplicates
        .iter()
        .any(|it| !it.is_equal)
        .then(|| Span::styled("copies differ", theme::CAUTION));
    let words = differs.into_iter().chain(standing.iter().map(word));
    words.flat_map(|word| [Span::styled(", ", theme::QUIET), word]).skip(1).collect()
}

fn verdict(local: &Local) -> Line<'static> {
    let verdict = match (local.errors, local.warnings) {
        (0, 0) => Span::styled("valid", theme::QUIET),
        (0, warnings) => Span::styled(count(warnings, "warning"), theme::CAUTION),
        (errors, _) => Span::styled(count(errors, "error"), theme::BAD.bold()),
    };
    verdict.into()
}

fn manager(local: &Local) -> Line<'static> {
    let manager = match (&local.managed, local.other_lockfile) {
        (Some(_), _) => Span::styled("managed", theme::QUIET),
        (_, Some(_)) => Span::styled("by another", theme::ACCENT),
        _ if local.is_installed => Span::styled("unmanaged", theme::ACCENT),
        _ => Span::default(),
    };
    manager.into()
}

fn agents(readers: &Readers) -> Line<'static> {
    let short = |agent: &CodingAgent| agent.name().split(' ').next().unwrap_or_default();
    let missing: Vec<_> = CodingAgent::ALL.iter().filter(|it| !readers.contains(it)).collect();
    let text = match missing[..] {
        [] => "all".to_owned(),
        [one] => format!("all but {}", short(one)),
        _ => readers.iter().map(short).collect::<Vec<_>>().join(", "),
    };
    text.into()
}
