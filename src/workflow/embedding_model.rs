//! Installing a search model. Nothing else ever downloads one.

use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::connect::Home;
pub use crate::engine::embedding_model::{EDITIONS, Edition};
use crate::engine::embedding_model::{ModelFile, RETIRED_FILES};
use crate::files::{self, unable};
use crate::model::{Code, Error, Result};
use crate::{blocking, remote};

/// It takes the place of any other. `from` is a folder with its files.
/// `progress` is told of each further number of bytes.
pub async fn install(
    edition: &'static Edition,
    from: Option<&Path>,
    progress: impl Fn(usize),
) -> Result<PathBuf> {
    let models = Home::find()?.model();
    let folder = models.join(edition.name);
    files::create_private_folder(&models).map_err(unable(&models))?;
    let mut lacking = Vec::new();
    for file in edition.files() {
        let place = folder.join(file.name);
        if is_at(file, &place).await {
            progress(file.bytes as usize);
            continue;
        }
        let copy = empty_file(&models, file)?;
        match from {
            Some(from) => take(edition, file, from, &copy).await?,
            None => download(edition, file, &copy, &progress).await?,
        }
        lacking.push((place, copy));
    }
    // Only now, so that a failed download leaves nothing that looks like a damaged model.
    blocking(move || {
        std::fs::create_dir_all(&folder).map_err(unable(&folder))?;
        for (place, copy) in lacking {
            copy.as_file().sync_all().map_err(unable(&place))?;
            copy.persist(&place).map_err(|it| unable(&place)(it.error))?;
        }
        remove_all_but(edition, &models).map(|()| folder)
    })
    .await
}

/// It has a fixed name, so that what an interrupted install has left is replaced.
fn empty_file(models: &Path, file: &ModelFile) -> Result<NamedTempFile> {
    let name = format!("{}.part", file.name);
    let _ = std::fs::remove_file(models.join(&name));
    let made = tempfile::Builder::new().prefix(&name).rand_bytes(0).tempfile_in(models);
    made.map_err(unable(models))
}

fn is_at(file: &'static ModelFile, path: &Path) -> impl Future<Output = bool> {
    let path = path.to_owned();
    blocking(move || file.is_at(&path))
}

fn remove_all_but(edition: &Edition, models: &Path) -> Result<()> {
    let others = EDITIONS.iter().filter(|it| it.name != edition.name);
    for folder in others.map(|it| models.join(it.name)).filter(|it| it.exists()) {
        std::fs::remove_dir_all(&folder).map_err(unable(&folder))?;
    }
    for file in RETIRED_FILES.map(|it| models.join(it)).iter().filter(|it| it.exists()) {
        std::fs::remove_file(file).map_err(unable(file))?;
    }
    Ok(())
}

async fn take(
    edition: &Edition,
    file: &'static ModelFile,
    from: &Path,
    copy: &NamedTempFile,
) -> Result<()> {
    let path = from.join(file.name);
    let Edition { repository, commit, .. } = edition;
    let hint = format!("it is {} of {repository}, at the commit {commit}", file.name);
    if !path.exists() {
        let error = Error::not_found(format!("{} has no {}", from.display(), file.name));
        return Err(error.with_hint(hint));
    }
    if !is_at(file, &path).await {
        let message =
            format!("{} does not have the {} model's checksum", path.display(), edition.name);
        return Err(Error::invalid(message).with_hint(hint));
    }
    let mut source = std::fs::File::open(&path).map_err(unable(&path))?;
    std::io::copy(&mut source, &mut copy.as_file()).map(drop).map_err(unable(copy.path()))
}

async fn download(
    Edition { repository, commit, .. }: &Edition,
    file: &'static ModelFile,
    copy: &NamedTempFile,
    progress: impl Fn(usize),
) -> Result<()> {
    let hub = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".to_owned());
    let url = format!("{}/{repository}/resolve/{commit}/{}", hub.trim_end_matches('/'), file.name);
    let url = url.parse().map_err(|_| Error::invalid("HF_ENDPOINT is not a URL"))?;
    let write = |piece: &[u8]| {
        progress(piece.len());
        copy.as_file().write_all(piece).map_err(unable(copy.path()))
    };
    let hint = "on a machine with no way out, use `skillreg model install --from FOLDER`";
    remote::fetch(&url, file.bytes as usize, write).await.map_err(|it| it.with_hint(hint))?;
    if !is_at(file, copy.path()).await {
        let message = format!("the download of {} does not have the model's checksum", file.name);
        return Err(Error::new(Code::DataLoss, message));
    }
    Ok(())
}
