//! The one validator, for the TUI, the CLI and the engine.

use std::io::Read;
use std::path::Path;

use bytes::Bytes;
use sha2::Digest as _;

use super::audience::Audience;
use super::document::{Brief, Document, Setting, Tokens, name_in};
use super::git::Git;
use super::limits::{self, Limits, size_over};
use super::links::MarkdownFile;
use super::listing::{Entry, FileHash, FileInfo, Listing, Origin};
use super::marker::skill_md_in;
use super::pack::Package;
use super::scan::{self, Scanner};
use super::skill_md::{SKILL_MD, is_skill_md};
use super::{advice, archive, folder, layout, nested, paths, stand_ins};
use crate::model::{self, Counts, Digest, Error, Finding, Result, Rule, Severity};
use crate::text::{number, size};

const MAX_FINDINGS: usize = 500;
const MOST_BYTES_HELD: u64 = 2 << 20;

/// The verdict on a package.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Errors first, then warnings, then notes.
    pub findings: Vec<Finding>,
    pub name: Option<String>,
    pub description: Option<String>,
    pub brief: Brief,
    pub tokens: Tokens,
    /// What is kept, after repair.
    pub files: Vec<FileInfo>,
    /// Present when no finding is an error, or only those of the scan are and they were allowed.
    pub package: Option<Package>,
}

impl Report {
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity() == severity).count()
    }

    pub fn counts(&self) -> Counts {
        let is_a_warning =
            |it: &&Finding| it.severity() == Severity::Warning || it.rule.is_of_scan();
        Counts {
            tokens: (self.tokens.description + self.tokens.body) as u32,
            scripts: self.files.iter().filter(|file| file.is_script()).count() as u32,
            warnings: self.findings.iter().filter(is_a_warning).count() as u32,
        }
    }

    pub fn into_package(self) -> Result<Package> {
        self.package.ok_or_else(|| Error::with_findings("package", self.findings))
    }
}

/// Make one for each run: it remembers what git has said.
#[derive(Default)]
pub struct Validator {
    limits: Limits,
    audience: Audience,
    git: Git,
    own_output: Option<String>,
    allows_findings: bool,
    is_of_stored: bool,
    is_for_unpacking: bool,
}

impl Validator {
    pub fn new(limits: Limits) -> Self {
        Self { limits, ..Self::default() }
    }

    /// For what a registry holds already. That keeps the digest with which it was locked, so it gets
    /// none of the repairs and refusals that only a new package gets, and the scan stops nothing.
    pub fn of_stored() -> Self {
        Self { is_of_stored: true, allows_findings: true, ..Self::default() }
    }

    /// The package then holds its smaller files as they were inflated, so that is done once.
    pub fn for_unpacking(self) -> Self {
        Self { is_for_unpacking: true, ..self }
    }

    /// With this audience's limits, and warnings of what only it trips on.
    pub fn for_audience(audience: Audience) -> Self {
        let is_tight = audience == Audience::AgentRegistry;
        Self {
            audience,
            ..Self::new(if is_tight { Limits::AGENT_REGISTRY } else { Limits::STANDARD })
        }
    }

    pub(crate) fn git(&self) -> &Git {
        &self.git
    }

    /// The name that a package gives itself, valid or not. For a folder that is quick to tell.
    pub fn name_of(&self, path: &Path) -> Option<String> {
        let file = skill_md_in(path).filter(|file| file.is_file());
        file.map_or_else(|| self.path(path).name, |it| name_in(std::fs::File::open(it).ok()?))
    }

    /// Absent unless `path` is a skill's folder in a work tree, or the SKILL.md of one.
    pub fn origin_of(&self, path: &Path, report: &Report) -> Option<model::Origin> {
        let is_its_file = path.file_name().and_then(|name| name.to_str()).is_some_and(is_skill_md);
        let real = self.git.real(if is_its_file { folder_of(path) } else { path }).ok()?;
        let files = report.files.iter().map(|file| file.path.as_str());
        let origin = self.git.folder(&real, None).ok()?.origin(files)?;
        (real.is_dir() && origin.check().is_ok()).then_some(origin)
    }

    /// Whether git ignores what is at `path`, or would if something were.
    pub fn is_ignored(&self, path: &Path, is_dir: bool) -> bool {
        let ask = || {
            let (parent, name) = path.parent().zip(path.file_name())?;
            let existing = parent.ancestors().find(|it| it.exists())?;
            let real = self.git.real(existing).ok()?.join(parent.strip_prefix(existing).ok()?);
            self.git
                .folder(real.components().as_path(), None)
                .ok()?
                .ignores(&name.to_string_lossy(), is_dir)
        };
        ask().is_some()
    }

    pub fn audience(&self) -> Audience {
        self.audience
    }

    /// Leaves out the file at this path in the package, so that an archive never holds itself.
    pub fn leaving_out(self, own_output: Option<String>) -> Self {
        Self { own_output, ..self }
    }

    /// For folders that hold exactly what a commit has.
    pub fn of_a_commit(self) -> Self {
        Self { git: Git::off(), ..self }
    }

    /// Makes a package even if the scan finds an error in it.
    pub fn allowing_findings(self, allows_findings: bool) -> Self {
        Self { allows_findings, ..self }
    }

    /// Judges the folder of `skill_md` as it would be if that file had these bytes.
    pub fn as_if(&self, skill_md: &Path, bytes: Bytes) -> Report {
        self.judge(|findings| {
            let mut listing = folder::list(folder_of(skill_md), &self.git, findings)?;
            for entry in listing.entries.iter_mut().filter(|it| is_skill_md(&it.info.path)) {
                (entry.info.size, entry.origin) =
                    (bytes.len() as u64, Origin::Memory(bytes.clone()));
            }
            Ok(listing)
        })
    }

    /// Judges a folder, an archive, or the folder of the SKILL.md that `path` names.
    pub fn path(&self, path: &Path) -> Report {
        self.judge(|findings| {
            let metadata = path.metadata().map_err(folder::unreadable)?;
            if metadata.is_dir() {
                return folder::list(path, &self.git, findings);
            }
            if path.file_name().and_then(|name| name.to_str()).is_some_and(is_skill_md) {
                return folder::list(folder_of(path), &self.git, findings);
            }
            archive::check_size(metadata.len(), self.limits)?;
            let mut bytes = Vec::with_capacity(metadata.len() as usize);
            std::fs::File::open(path)
                .and_then(|file| file.take(self.limits.archive + 1).read_to_end(&mut bytes))
                .map_err(folder::unreadable)?;
            self.list_archive(bytes.into(), findings)
        })
    }

    pub fn archive(&self, bytes: Bytes) -> Report {
        self.judge(|findings| self.list_archive(bytes, findings))
    }

    fn list_archive(&self, bytes: Bytes, findings: &mut Vec<Finding>) -> Result<Listing, Finding> {
        archive::check_size(bytes.len() as u64, self.limits)?;
        archive::list(bytes, findings)
    }

    fn judge(&self, list: impl FnOnce(&mut Vec<Finding>) -> Result<Listing, Finding>) -> Report {
        let mut report = Report::default();
        let judged = crate::caught(|| match list(&mut report.findings) {
            Ok(listing) => self.examine(listing, &mut report),
            Err(finding) => report.findings.push(finding),
        });
        if let Err(fault) = judged {
            report.findings.push(Finding::of_error(Rule::Unreadable, fault));
        }
        report.findings.sort_by_key(Finding::severity);
        report
    }

    fn examine(&self, mut listing: Listing, report: &mut Report) {
        let findings = &mut report.findings;
        let is_output = |entry: &mut Entry| {
            Some(&entry.info.path) == self.own_output.as_ref() && !is_skill_md(&entry.info.path)
        };
        let outputs = listing.entries.extract_if(.., is_output);
        findings.extend(
            outputs.map(|it| paths::dropped(&it.info.path, "it is the archive being made")),
        );
        let mut discarded = layout::arrange(&mut listing, findings);
        if !self.is_of_stored {
            discarded.extend(nested::take_packed_copies(&mut listing, findings));
            findings.append(&mut listing.oddities);
        }
        report.files = listing.entries.iter().map(|entry| entry.info.clone()).collect();
        // It is read once, so that what is judged is what is hashed and packed.
        let Listing { entries, source, .. } = &mut listing;
        for entry in
            entries.iter_mut().filter(|it| it.info.path == SKILL_MD && it.info.size <= 1 << 16)
        {
            if matches!(entry.origin, Origin::Disk(_))
                && let Ok(bytes) = source.read(entry, limits::SKILL_MD_BYTES)
            {
                (entry.info.size, entry.origin) =
                    (bytes.len() as u64, Origin::Memory(bytes.into()));
            }
        }
        let mut hashes = self.read_through(&mut listing, &report.files, &discarded, findings);
        let Listing { entries, source, folder_name, .. } = &mut listing;
        findings.extend(advice::on_files(&report.files));

        let Some(at) = entries.iter().position(|entry| entry.info.path == SKILL_MD) else {
            if !discarded.iter().any(|entry| is_skill_md(&entry.info.path)) {
                let files: Vec<&str> = report.files.iter().map(|it| it.path.as_str()).collect();
                findings.push(layout::skill_md_missing(&files));
            }
            return;
        };
        let entry = &mut entries[at];
        let notes_before = findings.len();
        let files = &report.files;
        let folder_name = folder_name.as_deref();
        let setting =
            Setting { files, folder_name, audience: self.audience, is_stored: self.is_of_stored };
        let document = match Document::load(source, entry, setting) {
            Ok((document, about_it)) => {
                findings.extend(about_it);
                document
            }
            Err(_) if findings.iter().any(Finding::is_error) => return,
            Err(cause) => return findings.push(unreadable(entry, cause)),
        };
        let is_repaired = findings[notes_before..].iter().any(|it| it.rule == Rule::Repaired);
        if let (true, Origin::Memory(bytes), Some(hash)) =
            (is_repaired, &entry.origin, hashes.get_mut(at))
        {
            *hash = sha2::Sha256::digest(bytes).into();
            report.files[at] = entry.info.clone();
        }
        (report.name, report.description) = (document.name, document.description);
        (report.brief, report.tokens) = (document.brief, document.tokens);

        let is_valid = !findings
            .iter()
            .any(|it| it.is_error() && !(self.allows_findings && it.rule.is_of_scan()));
        if !is_valid {
            return;
        }
        let Some(front_matter) = document.front_matter else { return };
        if findings.iter().any(|it| it.severity() == Severity::Note || it.rule == Rule::NameGuessed)
        {
            listing.received = None;
        }
        let digest = content_digest(&listing.entries, &hashes);
        match Package::new(front_matter, digest, listing, self.limits) {
            Ok(package) => report.package = Some(package),
            Err(finding) => findings.push(finding),
        }
    }

    /// Reads every byte, since no header is trusted, and returns the kept entries' hashes.
    fn read_through(
        &self,
        listing: &mut Listing,
        files: &[FileInfo],
        discarded: &[Entry],
        findings: &mut Vec<Finding>,
    ) -> Vec<FileHash> {
        let Limits { unpacked: limit, file: file_limit, .. } = self.limits;
        let in_archive = |entry: &&Entry| matches!(entry.origin, Origin::Archive(_));
        let is_plugin = scan::is_plugin(files);
        let mut hashes = Vec::new();
        let mut total = 0;
        let mut is_blocked = false;
        let mut held = Vec::new();
        for entry in listing.entries.iter().chain(discarded.iter().filter(in_archive)) {
            let mut scanner = Scanner::new(&entry.info.path, is_plugin);
            let (hash, length) = match listing.source.hash(entry, limit + 1 - total, &mut scanner) {
                Ok(read) => read,
                Err(cause) => {
                    findings.push(unreadable(entry, cause));
                    // What a damaged archive inflates to goes uncounted, so it is read no further.
                    if in_archive(&entry) { break } else { continue }
                }
            };
            // What is left out need not be clean, and a package of many findings needs no more of them.
            if hashes.len() < listing.entries.len() {
                let path = &*entry.info.path;
                if self.is_for_unpacking && total + length <= MOST_BYTES_HELD {
                    let whole = scanner.whole().filter(|it| it.len() as u64 == length);
                    held.extend(whole.map(|it| (hashes.len(), Bytes::copy_from_slice(it))));
                }
                let is_room = findings.len() < MAX_FINDINGS;
                if !self.is_of_stored
                    && let Some(bytes) = scanner.whole()
                {
                    findings.extend(stand_ins::pointer(path, bytes));
                    if is_room {
                        findings.extend(MarkdownFile { path, files }.check(bytes));
                    }
                }
                findings.extend(scanner.finish().into_iter().filter(|it| {
                    is_room || (it.is_error() && !std::mem::replace(&mut is_blocked, true))
                }));
            }
            hashes.push(hash);
            total += length;
            if total > limit {
                let message = format!("the files unpack to more than the limit of {}", size(limit));
                findings.push(
                    Finding::new(Rule::UnpackedTooLarge, message).hint("leave out large files"),
                );
                break;
            }
            // Entries that share a name are read as one, and are refused for that.
            let is_ambiguous = || findings.iter().any(|it| it.rule == Rule::DuplicateEntry);
            if in_archive(&entry) && length != entry.info.size && !is_ambiguous() {
                let length = number(length);
                let declared = number(entry.info.size);
                let cause = format!("an entry has {length} bytes, and its header says {declared}");
                findings.push(archive::damaged(cause).in_file(&entry.info.path));
            }
            if let Some(limit) = file_limit.filter(|limit| length > *limit) {
                let message = format!("the file is {}", size_over(length, limit));
                let finding =
                    Finding::new(Rule::FileTooLarge, message).hint("split it or leave it out");
                findings.push(finding.in_file(&entry.info.path));
            }
        }
        findings.extend(
            listing.received.as_ref().and_then(|it| archive::over_ratio(total, it.len() as u64)),
        );
        held.into_iter().for_each(|(at, bytes)| listing.entries[at].origin = Origin::Memory(bytes));
        hashes
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."))
}

fn unreadable(entry: &Entry, cause: std::io::Error) -> Finding {
    match entry.origin {
        Origin::Archive(_) => archive::damaged(cause),
        _ => folder::unreadable(cause),
    }
    .in_file(&entry.info.path)
}

/// Lockfiles and registries keep this value, so the way it is made must never change.
pub(super) fn content_digest(sorted: &[Entry], hashes: &[FileHash]) -> Digest {
    let mut hasher = sha2::Sha256::new();
    for (Entry { info, .. }, hash) in sorted.iter().zip(hashes) {
        hasher.update(&info.path);
        hasher.update([0, info.executable.into()]);
        hasher.update(hash);
    }
    hasher.into()
}
