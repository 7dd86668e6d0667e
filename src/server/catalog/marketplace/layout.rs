//! Where the files of a marketplace go, as Claude Code and Codex read it.

use serde_json::{Value, json};

use super::repository::Writer;
use super::stock::{Offered, Stock, too_large};
use crate::blocking;
use crate::engine::Session;
use crate::model::{Digest, Error, Result, SET_FOLDER, SKILL_FOLDER};
use crate::package::Contents;
use crate::registry::{Download, Purpose, Registry};
use crate::text::{count, number, size, some_of};

/// Of what a clone checks out, where a skill is there again for each of its sets.
const MAX_BYTES: u64 = 1 << 30;
const MAX_FILES: u64 = 200_000;
/// In bytes, on the usual file systems.
const LONGEST_NAME: usize = 255;
/// These would have git change files, or fetch others, on the way to the disk.
const GITS_OWN: [&str; 2] = [".gitattributes", ".gitmodules"];

/// One path that git refuses would spoil the clone of every skill.
fn can_be_checked_out(path: &str) -> bool {
    let options = gix_validate::path::component::Options {
        protect_windows: false,
        protect_hfs: true,
        protect_ntfs: true,
    };
    path.split('/').all(|name| {
        name.len() <= LONGEST_NAME
            && gix_validate::path::component(name.into(), None, options).is_ok()
            && !GITS_OWN.iter().any(|it| it.eq_ignore_ascii_case(name))
    })
}

struct Plugin {
    name: String,
    description: String,
    content: Digest,
    /// Where its skills are.
    folder: &'static str,
}

impl Plugin {
    fn manifest(&self) -> Value {
        json!({ "name": self.name, "version": &self.content.as_str()[..12], "skills": format!("./{}/", self.folder) })
    }

    fn entry(&self) -> Value {
        let source = format!("./plugins/{}", self.name);
        let version = &self.manifest()["version"];
        json!({ "name": self.name, "source": source, "description": self.description, "version": version })
    }
}

/// The folders for the skill at this place of the stock, one in each plugin that has it.
fn folders_of(stock: &Stock, at: usize) -> Vec<String> {
    let name = &stock.skills[at].name;
    let own = stock.has_own_plugin(at).then(|| format!("plugins/{name}/{SKILL_FOLDER}/{name}"));
    let sets = stock.sets.iter().filter(|(_, members)| members.get(name) == Some(&at));
    own.into_iter()
        .chain(sets.map(|(set, _)| format!("plugins/{}/{SET_FOLDER}/{name}", set.plugin())))
        .collect()
}

pub async fn write(stock: &Stock, session: &Session, mut writer: Writer) -> Result<Writer> {
    let (mut plugins, mut contents) = (Vec::new(), Vec::new());
    for (at, Offered { id, revision, name, description, .. }) in stock.skills.iter().enumerate() {
        let Download { revision, archive, .. } =
            session.download(id, Some(revision), Purpose::List).await?;
        let content = revision.content_digest.clone().unwrap_or_else(|| Digest::of(&archive));
        let folders = folders_of(stock, at);
        if stock.has_own_plugin(at) {
            plugins.push(Plugin {
                name: name.to_string(),
                description: description.clone(),
                content: content.clone(),
                folder: SKILL_FOLDER,
            });
        }
        contents.push(content);
        writer = blocking(move || {
            write_skill(&mut writer, &Contents::open(archive)?, &folders).map(|()| writer)
        })
        .await
        .map_err(|error| error.in_field(&format!("with {id}")))?;
    }
    for (set, members) in &stock.sets {
        let names: Vec<&str> = members.keys().map(|it| it.as_str()).collect();
        let digests: String = members.values().map(|at| contents[*at].as_str()).collect();
        plugins.push(Plugin {
            name: set.plugin(),
            description: format!(
                "The set {set}, of {}: {}",
                count(names.len(), "skill"),
                some_of(&names, 12)
            ),
            content: Digest::of(digests.as_bytes()),
            folder: SET_FOLDER,
        });
    }
    let name = stock.name.clone();
    blocking(move || write_manifests(&mut writer, &name, &plugins).map(|()| writer)).await
}

fn write_skill(writer: &mut Writer, contents: &Contents, folders: &[String]) -> Result<()> {
    let Some((first, others)) = folders.split_first() else { return Ok(()) };
    for file in contents.files.iter().filter(|it| can_be_checked_out(&it.path)) {
        writer.files += folders.len() as u64;
        writer.bytes += folders.len() as u64 * file.size;
        if writer.files > MAX_FILES || writer.bytes > MAX_BYTES {
            return Err(too_large(format!(
                "{} files or {} unpacked",
                number(MAX_FILES),
                size(MAX_BYTES)
            )));
        }
        let path = format!("{first}/{}", file.path);
        writer.add(&path, file.executable, file.size, |sink| contents.copy(&file.path, sink))?;
    }
    others.iter().try_for_each(|other| writer.copy(first, other))
}

fn write_manifests(writer: &mut Writer, name: &str, plugins: &[Plugin]) -> Result<()> {
    let mut add = |path: &str, text: String| {
        writer.add(path, false, text.len() as u64, |sink| {
            std::io::Write::write_all(sink, text.as_bytes())
                .map_err(|cause| Error::unable("write to git", cause))
        })
    };
    for plugin in plugins {
        add(
            &format!("plugins/{}/.claude-plugin/plugin.json", plugin.name),
            format!("{:#}\n", plugin.manifest()),
        )?;
    }
    let marketplace = json!({
        "name": name,
        "owner": { "name": "skillreg" },
        // What is no longer served must leave people's machines too.
        "forceRemoveDeletedPlugins": true,
        "plugins": plugins.iter().map(Plugin::entry).collect::<Value>(),
    });
    add(".claude-plugin/marketplace.json", format!("{marketplace:#}\n"))?;
    // No client may convert line ends.
    add(".gitattributes", "* -text\n".to_owned())
}
