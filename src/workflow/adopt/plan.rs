//! Working out what adopting would do. Nothing is changed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::{StreamExt, stream};
use rayon::prelude::*;

use super::obstacles::{require_all_packed, require_nothing_personal, require_safe_to_move};
use super::records::Records;
use super::unmanaged::{Copies, Unmanaged};
use super::{Difference, Plan, Planned, Way, Wish, holder_in};
use crate::blocking;
use crate::files::unable;
use crate::model::{Code, Error, Release, Result};
use crate::package::{Footprint, Validator, compare};
use crate::registry::{Registry, SharedRegistry};
use crate::text::nearest;
use crate::workflow::discover::Claim;
use crate::workflow::install::{InstallRoot, Stray};
use crate::workflow::publish::{Item, Options, Publisher};
use crate::workflow::{compare_with_folder, contents_of, inspect};

const IN_FLIGHT: usize = 16;

/// The copy that is to go into the registry.
struct Pick {
    path: PathBuf,
    files: Vec<String>,
    /// The user has named it, so it wins over whatever differs.
    is_chosen: bool,
    /// Other installers' records are about the first copy, and this is or equals that.
    is_recorded: bool,
}

pub async fn plan(registry: SharedRegistry, wish: Wish) -> Result<Plan> {
    let (asked, site) = (wish.clone(), wish.site.clone());
    let (compared, passed, records) = blocking(move || {
        let Unmanaged { by_name, mut passed } = Unmanaged::at(&asked.site)?;
        let wanted = wanted(by_name.into_iter().collect(), &asked, &passed)?;
        passed.retain(|_| asked.is_for_all());
        let validator = Validator::default();
        let compared: Vec<_> =
            wanted.into_par_iter().map(|it| compare_copies(it, &asked.site, &validator)).collect();
        Ok::<_, Error>((compared, passed, Arc::new(Records::at(&asked.site))))
    })
    .await?;

    let publisher = Publisher::new(registry.clone(), Options::default());
    let _unless_wanted = publisher.stop_on_drop();
    let picks = compared.iter().filter_map(|(_, pick)| pick.as_ref());
    let packages = picks.map(|it| (it.path.clone(), Claim::Holds)).collect();
    let items: Vec<Item> = publisher.clone().plan(packages).boxed().collect().await;
    publisher.batch.outage().map_or(Ok(()), |outage| Err(outage.clone()))?;

    let mut items = items.into_iter();
    let settle = |(mut planned, pick): (Planned, Option<Pick>)| {
        let picked = pick.and_then(|pick| Some((pick, items.next()?)));
        let (registry, records, site) = (registry.clone(), records.clone(), site.clone());
        async move {
            let Some((pick, mut item)) = picked else { return planned };
            let front_matter = item.report.package.as_ref().map(|it| it.front_matter());
            let recorded = front_matter.filter(|_| pick.is_recorded);
            item.origin = recorded.and_then(|it| records.origin(&pick.path, it));
            planned.origin = item.origin.clone();
            planned.way = way_of(item, &pick, &*registry, &site).await.unwrap_or_else(Way::left);
            planned
        }
    };
    let mut skills: Vec<Planned> =
        stream::iter(compared).map(settle).buffered(IN_FLIGHT).boxed().collect().await;
    let is_an_upload = |it: &Planned| matches!(it.way, Way::Upload(_));
    if skills.iter().any(is_an_upload) && !registry.may_write().await? {
        let why = Error::new(
            Code::PermissionDenied,
            "the registry lacks it, and you may only read there",
        );
        skills
            .iter_mut()
            .filter(|it| is_an_upload(it))
            .for_each(|it| it.way = Way::left(why.clone()));
    }
    Ok(Plan { wish, skills, passed })
}

/// A name, its copies, and the one that was chosen by its path.
type Wanted = (String, Copies, Option<PathBuf>);

fn wanted(
    all: Vec<(String, Copies)>,
    wish: &Wish,
    passed: &[(PathBuf, String)],
) -> Result<Vec<Wanted>> {
    let mut all: Vec<Wanted> = all.into_iter().map(|(name, copies)| (name, copies, None)).collect();
    let mut names = wish.names.clone();
    for path in &wish.chosen {
        let real = path.canonicalize().map_err(unable(path))?;
        let is_it = |it: &&PathBuf| it.canonicalize().is_ok_and(|it| it == real);
        let found =
            all.iter_mut().find_map(|it| Some((it.1.folders.iter().find(is_it)?.clone(), it)));
        match found {
            Some((folder, (name, _, chosen))) => {
                // To name two copies is to choose neither.
                let is_second =
                    names[wish.names.len()..].contains(name) && chosen.as_ref() != Some(&folder);
                *chosen = (!is_second).then_some(folder);
                names.push(name.clone());
            }
            None if let Some((_, why)) = passed
                .iter()
                .find(|(it, _)| it.canonicalize().is_ok_and(|it| real.starts_with(it))) =>
            {
                return Err(Error::refused(why.clone()).in_field(&path.to_string_lossy()));
            }
            None => return Err(not_found(&path.to_string_lossy(), None, &wish.site)),
        }
    }
    if let Some(unknown) = names.iter().find(|name| all.iter().all(|it| it.0 != **name)) {
        return Err(not_found(unknown, nearest(unknown, all.iter().map(|it| &*it.0)), &wish.site));
    }
    all.retain(|it| wish.is_for_all() || names.contains(&it.0));
    Ok(all)
}

fn not_found(name: &str, near: Option<&str>, site: &InstallRoot) -> Error {
    let hint = match near {
        Some(meant) => format!("did you mean {meant}?"),
        None if site.is_global => "with no name and --dry-run, it lists them".to_owned(),
        None => "--global is for the skills in your home folder".to_owned(),
    };
    let root = site.root.display();
    Error::not_found(format!("{name} is not an unmanaged skill in the agents' folders of {root}"))
        .with_hint(hint)
}

fn how_to_choose(path: &Path, site: &InstallRoot) -> String {
    let global = if site.is_global { " --global" } else { "" };
    let path = path.to_string_lossy();
    format!("skillreg adopt {}{global}", shlex::try_quote(&path).unwrap_or_default())
}

/// Without a pick, its way is settled.
fn compare_copies(
    (name, copies, chosen): Wanted,
    site: &InstallRoot,
    validator: &Validator,
) -> (Planned, Option<Pick>) {
    let Copies { folders, links, claude_code, managed } = copies;
    let read = |path: &PathBuf| {
        let found = Footprint::of(path).map_err(unable(path))?;
        require_safe_to_move(path, &found, &name, site, validator).map(|()| found)
    };
    let found = folders.iter().map(read).collect::<Result<Vec<_>>>();
    let mut planned =
        Planned { name, claude_code, strays: Vec::new(), origin: None, way: Way::Merge };
    let found = match found {
        Ok(found) => found,
        Err(error) => return (Planned { way: Way::left(error), ..planned }, None),
    };
    let contents = found.iter().map(|it| Some(it.content.clone())).chain(std::iter::repeat(None));
    let paths = folders.iter().chain(&links).cloned();
    planned.strays = paths.zip(contents).map(|(path, content)| Stray { path, content }).collect();

    let is_usual = |it: &Footprint| match &managed {
        Some((_, locked)) => locked.is_held_by(it),
        None => it.content == found[0].content,
    };
    let mut odd: Vec<_> = folders.iter().zip(&found).filter(|(_, it)| !is_usual(it)).collect();
    let at = folders.iter().position(|it| Some(it) == chosen.as_ref());
    if at.is_none() && !odd.is_empty() {
        odd.dedup_by_key(|(_, it)| it.content.clone());
        let base = managed.as_ref().map_or(&folders[0], |(folder, _)| folder);
        let difference = |(other, _): &(&PathBuf, _)| Difference {
            from: site.shown(base),
            to: site.shown(other),
            comparison: contents_of(base).and_then(|old| compare(&old, &contents_of(other)?)),
        };
        let why = Error::refused("its copies differ")
            .with_hint(format!("name the one to keep, as in: {}", how_to_choose(odd[0].0, site)));
        return (
            Planned { way: Way::Left(why, odd.iter().map(difference).collect()), ..planned },
            None,
        );
    }
    let picked = &found[at.unwrap_or(0)];
    let pick = (managed.is_none() || !is_usual(picked)).then(|| Pick {
        path: folders[at.unwrap_or(0)].clone(),
        files: picked.files.keys().cloned().collect(),
        is_chosen: at.is_some(),
        is_recorded: picked.content == found[0].content,
    });
    (planned, pick)
}

async fn way_of(
    mut item: Item,
    pick: &Pick,
    registry: &dyn Registry,
    site: &InstallRoot,
) -> Result<Way> {
    let package = item.package()?;
    require_all_packed(&pick.files, &item.report.files)?;
    let upload = |item: Item| {
        if !pick.is_chosen {
            let hint = format!(
                "move that away or, to upload it too, run: {}",
                how_to_choose(&pick.path, site)
            );
            require_nothing_personal(&pick.files).map_err(|it| it.with_hint(hint))?;
        }
        Ok(Way::Upload(Box::new(item)))
    };
    let Some(skill) = &item.skill else { return upload(item) };
    let mut newest = None;
    if item.revision.as_ref().is_none_or(|it| it.release != Release::Released) {
        let mut twins = registry.all_revisions(&skill.id).await?;
        newest = twins.first().map(|it| it.id.clone());
        twins.retain(|it| it.content_digest.as_ref() == Some(package.content_digest()));
        let best = twins.into_iter().min_by_key(|it| it.release != Release::Released);
        item.revision = best.or(item.revision);
    }
    if item.revision.is_some() {
        return holder_in(&item).map(Way::Record);
    }
    let base = skill.default_revision.as_ref().or(newest.as_ref());
    let Some(default) = base.filter(|_| !pick.is_chosen) else { return upload(item) };
    let (old, path) = (inspect(registry, &skill.id, default).await?, pick.path.clone());
    let difference = Difference {
        from: format!("{}@{default}", skill.id),
        to: site.shown(&pick.path),
        comparison: blocking(move || compare_with_folder(&old, &path)).await,
    };
    let why = Error::refused("the registry has other content under this name")
        .with_hint(format!("to add this as a revision, run: {}", how_to_choose(&pick.path, site)));
    Ok(Way::Left(why, vec![difference]))
}
