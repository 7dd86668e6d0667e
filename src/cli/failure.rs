//! How a command ends.

use crate::model::Error;

/// How a command ended, when that was not simply well.
pub enum Failure {
    Error(Error),
    Usage(Error),
    /// Something was refused or invalid, and the output has said so.
    Reported,
    /// Something could not be carried out, and the output has said so.
    Unable,
}

impl Failure {
    pub fn of_batch<'a>(errors: impl Iterator<Item = &'a Error>) -> Done {
        match errors.map(Error::is_refusal).min() {
            None => Ok(()),
            Some(true) => Err(Self::Reported),
            Some(false) => Err(Self::Unable),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

pub type Done = Result<(), Failure>;

/// On Ctrl-C the work is dropped, which ends git, removes temporary folders and undoes half an install.
pub async fn interruptible<T>(
    work: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    let stop = crate::runtime::stop_signal().map_err(|cause| Error::unable("start", cause))?;
    tokio::select! {
        done = work => done,
        () = stop => Err(Error::unable("finish", "it was interrupted").with_hint("run it again to do the rest").into()),
    }
}
