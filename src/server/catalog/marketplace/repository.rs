//! A temporary repository with one commit, and git serving it. It has no past, so no old object can be fetched.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::time::Instant;

use tempfile::TempDir;

use crate::model::{Error, Result};

const PREFIX: &str = "skillreg-marketplace-";
/// Held while the repository is in use, so that what a killed server left can be told.
const LOCK: &str = "skillreg.held";
/// With no search for deltas, git sends each object as it lies, in little memory.
const SETTINGS: [&str; 9] = [
    "core.bigFileThreshold=4m",
    "core.compression=1",
    "core.fsync=none",
    "core.ignoreCase=false",
    "core.packedGitLimit=32m",
    "core.packedGitWindowSize=8m",
    "fastimport.unpackLimit=0",
    "pack.threads=1",
    "pack.window=0",
];
/// With a fixed author and time, every server makes the same commit of the same content.
const COMMIT: &str =
    "commit refs/heads/main\ncommitter skillreg <> 946684800 +0000\ndata 14\nServed skills\n\n";

/// None of this machine's settings count, so no hook or helper runs.
fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.env_clear().envs(std::env::vars_os().filter(|(name, _)| {
        name.eq_ignore_ascii_case("PATH") || name.eq_ignore_ascii_case("SYSTEMROOT")
    }));
    git.env("GIT_CONFIG_NOSYSTEM", "1")
        .current_dir(folder)
        .args(SETTINGS.iter().flat_map(|it| ["-c", it]));
    git.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    git
}

fn unable(cause: io::Error) -> Error {
    Error::unable("make the marketplace", cause)
}

fn require_success(mut child: Child) -> Result<()> {
    match child.wait().map_err(unable)? {
        status if status.success() => Ok(()),
        status => Err(Error::unable("make the marketplace", format!("git ended with {status}"))),
    }
}

pub struct Repository {
    folder: TempDir,
    /// Of its files, before they were compressed.
    pub bytes: u64,
    pub made: Instant,
    _held: File,
}

impl Repository {
    /// `protocol` is what the client has asked for. Without `is_request` it lists what there is.
    pub fn upload_pack(
        &self,
        protocol: &str,
        is_request: bool,
    ) -> io::Result<tokio::process::Child> {
        let mut command = tokio::process::Command::from(git(self.folder.path()));
        command
            .args(["upload-pack", "--strict", "--stateless-rpc"])
            .args((!is_request).then_some("--advertise-refs"));
        command
            .arg(".")
            .env("GIT_PROTOCOL", protocol)
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
    }

    /// Removes those of servers that were killed.
    pub fn sweep() {
        for entry in std::fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten() {
            let is_ours = entry.file_name().to_string_lossy().starts_with(PREFIX);
            let is_left = || {
                // Its lock is written to only once it is held.
                let lock = File::open(entry.path().join(LOCK));
                lock.is_ok_and(|it| {
                    it.metadata().is_ok_and(|it| it.len() > 0) && it.try_lock().is_ok()
                })
            };
            if is_ours && is_left() {
                let _ = std::fs::remove_dir_all(entry.path());
            }
        }
    }
}

/// Feeds `git fast-import`.
pub struct Writer {
    input: BufWriter<ChildStdin>,
    importer: Importer,
    folder: TempDir,
    held: File,
    pub files: u64,
    pub bytes: u64,
}

/// It is ended and waited for, unless it has been taken.
struct Importer(Option<Child>);

impl Drop for Importer {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

/// As fast-import takes a path.
fn quoted(path: &str) -> String {
    format!("\"{}\"", path.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

impl Writer {
    pub fn start() -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(PREFIX).tempdir().map_err(unable)?;
        let mut held = crate::files::lock(&folder.path().join(LOCK)).map_err(unable)?;
        held.write_all(b"\n").map_err(unable)?;
        let init = git(folder.path())
            .args(["init", "--bare", "--template=", "--initial-branch=main"])
            .spawn();
        require_success(init.map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => {
                Error::unimplemented("the server has no git, which the marketplace needs")
            }
            _ => unable(cause),
        })?)?;
        let import = ["--git-dir=.", "fast-import", "--quiet", "--done", "--depth=0"];
        let mut child = git(folder.path()).args(import).spawn().map_err(unable)?;
        let input = child.stdin.take().ok_or_else(|| unable(io::ErrorKind::BrokenPipe.into()))?;
        let mut input = BufWriter::with_capacity(1 << 16, input);
        input.write_all(COMMIT.as_bytes()).map_err(unable)?;
        Ok(Self { input, importer: Importer(Some(child)), folder, held, files: 0, bytes: 0 })
    }

    /// `content` must write `size` bytes. Any other number would have git take a file's text for commands.
    pub fn add(
        &mut self,
        path: &str,
        is_executable: bool,
        size: u64,
        content: impl FnOnce(&mut Exactly) -> Result<()>,
    ) -> Result<()> {
        let mode = if is_executable { "100755" } else { "100644" };
        write!(self.input, "M {mode} inline {}\ndata {size}\n", quoted(path)).map_err(unable)?;
        let mut sink = Exactly { input: &mut self.input, left: size };
        content(&mut sink)?;
        match sink.left {
            0 => writeln!(self.input).map_err(unable),
            _ => Err(unable(io::ErrorKind::UnexpectedEof.into())),
        }
    }

    pub fn copy(&mut self, from: &str, to: &str) -> Result<()> {
        writeln!(self.input, "C {} {}", quoted(from), quoted(to)).map_err(unable)
    }

    pub fn finish(self) -> Result<Repository> {
        let Self { mut input, mut importer, folder, held, bytes, .. } = self;
        input.write_all(b"\ndone\n").and_then(|()| input.flush()).map_err(unable)?;
        drop(input);
        importer.0.take().map_or(Ok(()), require_success)?;
        Ok(Repository { folder, bytes, made: Instant::now(), _held: held })
    }
}

/// Takes so many bytes, and no more.
pub struct Exactly<'a> {
    input: &'a mut BufWriter<ChildStdin>,
    left: u64,
}

impl Write for Exactly<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.left = self.left.checked_sub(bytes.len() as u64).ok_or(io::ErrorKind::FileTooLarge)?;
        self.input.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
