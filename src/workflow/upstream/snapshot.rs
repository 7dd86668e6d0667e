//! The skills of one commit as plain files in a temporary folder, to be found and judged as any others are.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use tempfile::TempDir;

use super::git::{Fetched, Tip};
use super::tree::{File, Kind, Tree, is_safe, joined};
use crate::blocking;
use crate::model::{Adaptation, Error, Origin, Result, Source};
use crate::package::{Audience, SKILL_MD, fix, is_skill_md, with_prefix};
use crate::text::{clip, number, size};
use crate::workflow::discover::LOCKFILES;

const MAX_BYTES: u64 = 2 << 30;
const MAX_FILES: usize = 200_000;
/// No valid SKILL.md and no lockfile is larger.
const MAX_TEXT: u64 = 4 << 20;

#[derive(Debug)]
pub struct Snapshot {
    /// What was asked for, with the commit that it stood for.
    pub source: Origin,
    pub adaptation: Adaptation,
    /// The branch or the tag, also if none was named.
    reference: Option<String>,
    /// Where the top of the repository is. A skill there takes this folder's name.
    top: PathBuf,
    /// Why each of these skills cannot be had, by its path.
    refusals: HashMap<String, Error>,
    _folder: TempDir,
}

struct Unpacking {
    work: Mutex<Option<(Snapshot, Fetched)>>,
    is_cancelled: AtomicBool,
}

/// Waits for the temporary folders to go, since the process may be about to end.
struct CancelOnDrop(Arc<Unpacking>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.is_cancelled.store(true, Relaxed);
        self.0.work.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
}

impl Snapshot {
    pub async fn fetch(tip: Tip, adaptation: Adaptation) -> Result<Self> {
        let fetched = Fetched::of(&tip).await?;
        let source = Origin { commit: Some(fetched.commit.clone()), ..tip.address.origin() };
        let folder = TempDir::with_prefix("skillreg-")
            .map_err(|cause| Error::unable("make a temporary folder", cause))?;
        let repository = source.repository();
        let name = repository.rsplit('/').next().filter(|it| is_safe(it)).unwrap_or("repository");
        let top = folder.path().join(name);
        let this = Self {
            source,
            adaptation,
            reference: tip.name,
            top,
            refusals: HashMap::new(),
            _folder: folder,
        };
        let unpacking = Arc::new(Unpacking {
            work: Mutex::new(Some((this, fetched))),
            is_cancelled: AtomicBool::new(false),
        });
        let _unless_finished = CancelOnDrop(unpacking.clone());
        blocking(move || {
            let mut work = unpacking.work.lock().unwrap_or_else(PoisonError::into_inner);
            let (mut this, fetched) =
                work.take().ok_or_else(|| Error::refused("it was cancelled"))?;
            this.write(&fetched, &unpacking.is_cancelled).map(|()| this)
        })
        .await
    }

    /// The folder to search for skills. It does not exist if there are none.
    pub fn start(&self) -> PathBuf {
        self.top.join(&self.source.path)
    }

    /// The path in the repository of something in this snapshot.
    pub fn path_of(&self, path: &Path) -> String {
        let names =
            path.strip_prefix(&self.top).unwrap_or(path).iter().map(|it| it.to_string_lossy());
        names.collect::<Vec<_>>().join("/")
    }

    /// `text` without the temporary folder in its paths.
    pub fn shown(&self, text: &str) -> String {
        text.replace(&*self.top.parent().unwrap_or(&self.top).join("").to_string_lossy(), "")
    }

    /// It follows no skill yet.
    pub fn as_source(&self) -> Source {
        Source {
            origin: self.source.clone(),
            adaptation: self.adaptation.clone(),
            ..Source::default()
        }
    }

    pub fn origin_of(&self, skill: &Path) -> Origin {
        Origin {
            reference: self.reference.clone(),
            path: self.path_of(skill),
            source: Some(self.as_source().id()),
            ..self.source.clone()
        }
    }

    pub fn refusal_of(&self, skill: &Path) -> Option<&Error> {
        self.refusals.get(&self.path_of(skill))
    }

    fn write(&mut self, fetched: &Fetched, is_cancelled: &AtomicBool) -> Result<()> {
        let unable = |cause| Error::unable("unpack the repository", cause);
        let mut tree = Tree::parse(&fetched.listing);
        let links = tree.links();
        let read_link = |at: usize, bytes: &mut dyn Read| {
            tree.targets.insert(links[at], io::read_to_string(bytes).unwrap_or_default());
            Ok(())
        };
        fetched.read(&links, read_link).map_err(unable)?;

        let files = self.choose_files(&tree)?;
        let objects: Vec<&str> = files.iter().map(|(_, (_, object))| object.id).collect();
        let write_file = |at: usize, bytes: &mut dyn Read| {
            if is_cancelled.load(Relaxed) {
                return Err(io::ErrorKind::Interrupted.into());
            }
            let (skill, file) = &files[at];
            match self.write_file(skill, file, bytes) {
                Err(cause) if cause.kind() == io::ErrorKind::StorageFull => return Err(cause),
                Err(cause) => {
                    let refusal = Error::invalid(format!("{}: {cause}", clip(&file.0, 200)));
                    self.refusals.entry(skill.clone()).or_insert(refusal);
                }
                Ok(()) => {}
            }
            Ok(())
        };
        fetched.read(&objects, write_file).map_err(unable)?;
        // A refused skill must still be found, so that it is reported and keeps its name.
        for skill in self.refusals.keys().map(|it| self.top.join(it)) {
            let marker = std::fs::create_dir_all(&skill)
                .and_then(|()| std::fs::File::create_new(skill.join(SKILL_MD)));
            drop(marker);
        }
        Ok(())
    }

    /// Each file with the path of its skill.
    fn choose_files<'a>(&mut self, tree: &Tree<'a>) -> Result<Vec<(String, File<'a>)>> {
        let skills = tree.skills(&self.source.path);
        let (mut all, mut bytes) = (Vec::new(), 0);
        for skill in skills.iter().filter(|it| it.is_empty() || is_safe(it)) {
            let files = tree.files(skill).unwrap_or_else(|refusal| {
                self.refusals.insert(skill.clone(), refusal);
                Vec::from_iter(
                    tree.file(&joined(skill, SKILL_MD)).filter(|(_, it)| it.size <= MAX_TEXT),
                )
            });
            bytes += files.iter().map(|(_, it)| it.size).sum::<u64>();
            all.extend(files.into_iter().map(|file| (skill.clone(), file)));
            if bytes > MAX_BYTES || all.len() > MAX_FILES {
                let limits = format!("{} or {} files", size(MAX_BYTES), number(MAX_FILES as u64));
                return Err(Error::invalid(format!(
                    "the skills in {} have more than {limits}",
                    self.source
                ))
                .with_hint("name a folder in the repository"));
            }
        }
        if tree.is_exhausted() {
            return Err(Error::invalid(format!("{} has too many links to follow", self.source)));
        }
        // They tell which skills the repository has merely installed.
        if !all.is_empty() && !skills.contains("") {
            let lockfiles = LOCKFILES.iter().filter_map(|name| tree.file(name));
            all.extend(
                lockfiles.filter(|(_, it)| it.size <= MAX_TEXT).map(|it| (it.0.clone(), it)),
            );
        }
        Ok(all)
    }

    fn write_file(
        &self,
        skill: &str,
        (path, object): &File,
        bytes: &mut dyn Read,
    ) -> io::Result<()> {
        let place = self.top.join(path);
        let mut options = std::fs::File::options();
        options.write(true).create_new(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(
            &mut options,
            if object.kind == Kind::Executable { 0o700 } else { 0o600 },
        );
        std::fs::create_dir_all(place.parent().unwrap_or(&self.top))?;
        let mut file = options.open(&place)?;
        let is_its_skill_md = path.strip_prefix(&joined(skill, "")).is_some_and(is_skill_md);
        if !is_its_skill_md || object.size > MAX_TEXT {
            return io::copy(bytes, &mut file).map(drop);
        }
        let mut text = Vec::new();
        bytes.read_to_end(&mut text)?;
        let folder = place.parent().and_then(Path::file_name).and_then(|it| it.to_str());
        if let Some(fixed) =
            self.adaptation.fixes.then(|| fix(&text, folder, Audience::default())).flatten()
        {
            text = fixed.bytes;
        }
        let prefixed = self.adaptation.prefix.as_ref().map(|prefix| with_prefix(&text, prefix));
        file.write_all(prefixed.as_ref().and_then(Option::as_ref).unwrap_or(&text))?;
        match prefixed {
            Some(None) => Err(io::Error::other("it has no name to put the prefix before")),
            _ => Ok(()),
        }
    }
}
