//! A package's files as a tree, whose folders open and close.

use std::collections::{BTreeMap, HashSet};

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::list::List;
use crate::package::{FileInfo, SKILL_MD};
use crate::present::{spread, theme};
use crate::text::size;

pub struct Node {
    /// That of a folder ends with `/`.
    pub path: String,
    /// Of a folder, all that is in it.
    bytes: u64,
    is_script: bool,
}

impl Node {
    pub fn is_folder(&self) -> bool {
        self.path.ends_with('/')
    }

    fn parts(&self) -> impl Iterator<Item = &str> {
        self.path.split_inclusive('/')
    }
}

#[derive(Default)]
pub struct Tree {
    /// SKILL.md, and then in each folder its files before its folders.
    nodes: Vec<Node>,
    closed: HashSet<String>,
    /// The nodes that are in no closed folder.
    shown: Vec<usize>,
    pub list: List,
}

impl Tree {
    /// The selection stays on its path, if these files have it.
    pub fn show(&mut self, files: &[FileInfo]) {
        let selected = self.selected().map(|node| node.path.clone());
        let mut folders = BTreeMap::<&str, u64>::new();
        self.nodes.clear();
        for file in files {
            for (at, _) in file.path.match_indices('/') {
                *folders.entry(&file.path[..=at]).or_default() += file.size;
            }
            let (path, is_script) = (file.path.clone(), file.is_script());
            self.nodes.push(Node { path, bytes: file.size, is_script });
        }
        let folder =
            |(path, bytes): (&str, u64)| Node { path: path.into(), bytes, is_script: false };
        self.nodes.extend(folders.into_iter().map(folder));
        self.nodes.sort_by_cached_key(|node| {
            let parts = node.parts().map(|part| (part.ends_with('/'), part.to_owned()));
            (node.path != SKILL_MD, parts.collect::<Vec<_>>())
        });
        self.closed.clear();
        self.sift();
        let row = self.nodes.iter().position(|node| Some(&node.path) == selected.as_ref());
        self.list.index = row.unwrap_or(0);
    }

    fn sift(&mut self) {
        let mut closed: Option<&str> = None;
        self.shown.clear();
        for (at, node) in self.nodes.iter().enumerate() {
            if closed.is_some_and(|folder| node.path.starts_with(folder)) {
                continue;
            }
            closed = self.closed.get(&node.path).map(String::as_str);
            self.shown.push(at);
        }
    }

    /// This opens every folder.
    pub fn select(&mut self, path: &str) {
        self.closed.clear();
        self.sift();
        self.list.index = self.nodes.iter().position(|node| node.path == path).unwrap_or(0);
    }

    pub fn rows(&self) -> usize {
        self.shown.len()
    }

    pub fn place(&mut self, area: Rect) {
        self.list.place(area, self.shown.len());
    }

    pub fn selected(&self) -> Option<&Node> {
        self.shown.get(self.list.index).map(|at| &self.nodes[*at])
    }

    /// Opens or closes the selected folder, and says whether it is one.
    pub fn toggle(&mut self) -> bool {
        let Some(path) = self.selected().filter(|it| it.is_folder()).map(|it| it.path.clone())
        else {
            return false;
        };
        if !self.closed.remove(&path) {
            self.closed.insert(path);
        }
        self.sift();
        true
    }

    pub fn draw(&self, is_focused: bool, buffer: &mut Buffer) {
        self.list.draw(is_focused, buffer, |index| self.row(&self.nodes[self.shown[index]]).into());
    }

    fn row(&self, node: &Node) -> Line<'static> {
        let indent = "  ".repeat(node.parts().count() - 1);
        let name = node.parts().last().unwrap_or_default();
        let left = match (node.is_folder(), self.closed.contains(&node.path)) {
            (true, true) => Span::styled(format!("{indent}▸ {name}"), theme::STRONG),
            (true, false) => Span::styled(format!("{indent}▾ {name}"), theme::STRONG),
            (false, _) => Span::raw(format!("{indent}  {name}")),
        };
        let kind = Span::styled(if node.is_script { "script " } else { "" }, theme::CAUTION);
        spread(left, vec![kind, Span::styled(size(node.bytes), theme::QUIET)], self.list.width())
    }
}
