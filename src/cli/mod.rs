//! Arguments to calls, and results to text.

mod access;
mod admin;
mod adopt;
mod args;
mod copy;
mod diff;
mod discovery;
mod failure;
mod governance;
mod install;
mod json;
mod lifecycle;
mod manual;
mod output;
mod packages;
mod publish;
mod remote;
mod sarif;
mod search;
mod serve;
mod sets;
mod skills;
mod sources;
mod token;

use std::any::TypeId;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use args::{Cli, Command, Global, ModelCommand, RegistryCommand};
use clap::FromArgMatches;
use clap::builder::{PathBufValueParser, TypedValueParser};
use failure::{Done, Failure};
use output::Output;
use tokio::runtime::Builder;

use crate::connect::{Connection, secret_in};
use crate::files::expand_home;
use crate::model::{Edit, Error, Release, State};
use crate::present::findings;
use crate::registry::{Change, SharedRegistry};

/// Runs the program on the process's arguments.
pub fn main() -> ExitCode {
    let cli = Cli::from_arg_matches(&expanding_home(manual::command()).get_matches())
        .unwrap_or_else(|error| error.exit());
    let Cli { path, command, global } = cli;
    let json = global.json;
    let connection = connection(global);
    let out = Output::new(json, connection.options());
    let (status, error) = match run(path, command, connection, &out) {
        Ok(()) => (0, None),
        Err(Failure::Reported) => (1, None),
        Err(Failure::Unable) => (3, None),
        Err(Failure::Error(error)) => (if error.is_refusal() { 1 } else { 3 }, Some(error)),
        Err(Failure::Usage(error)) => (2, Some(error)),
    };
    error.inspect(|error| out.error(error));
    ExitCode::from(status)
}

/// No shell expands the `~` of `--option=~/file`, nor any in a unit file or an agent's settings.
fn expanding_home(command: clap::Command) -> clap::Command {
    let expand = |argument: clap::Arg| match argument.get_value_parser().type_id()
        == TypeId::of::<PathBuf>()
    {
        true => argument.value_parser(PathBufValueParser::new().try_map(|path| expand_home(&path))),
        false => argument,
    };
    command.mut_args(expand).mut_subcommands(expanding_home)
}

fn run(
    path: Option<PathBuf>,
    command: Option<Command>,
    connection: Connection,
    out: &Output,
) -> Done {
    if let Some(path) = path.as_ref().filter(|path| command.is_some() || !path.exists()) {
        return Err(Failure::Usage(unknown_command(&path.to_string_lossy())));
    }
    match command {
        Some(Command::Validate(args)) => packages::validate(args, out),
        Some(Command::Completions { shell }) => manual::completions(shell),
        Some(Command::Man { folder }) => manual::pages(folder.as_deref()),
        Some(Command::New { name }) => packages::new(&name, out),
        Some(Command::Pack { path, output }) => packages::pack(&path, &output, out),
        Some(Command::OnRegistry(command)) => on_runtime(async {
            let stays_open = matches!(command, RegistryCommand::Mcp);
            let connection = Connection { stays_open, ..connection };
            let registry = connection.open().await?;
            let done = dispatch(command, &registry, &connection, out).await;
            let skipped = registry.take_skipped();
            out.say(|sheet| {
                skipped.iter().for_each(|it| findings::explain(sheet, "warning: ", it))
            });
            registry.close().await;
            done
        }),
        Some(Command::Installed(command)) => on_runtime(install::install(command, connection, out)),
        Some(Command::Admin(command)) => on_runtime(admin::admin(command, &connection, out)),
        Some(Command::Model(ModelCommand::Install { model, from })) => {
            on_runtime(search::install_model(model, from.as_deref(), &connection, out))
        }
        Some(Command::Remote(command)) => remote::remote(command, connection, out),
        Some(Command::Serve(args)) => {
            on_threads(Builder::new_multi_thread(), serve::serve(args, connection, out))
        }
        None => on_runtime(interface(connection, path)),
    }
}

fn unknown_command(word: &str) -> Error {
    let cli = manual::command();
    let hint = match crate::text::nearest(word, cli.get_subcommands().map(clap::Command::get_name))
    {
        Some(command) => format!("did you mean `skillreg {command}`?"),
        None => "`skillreg --help` lists the commands".to_owned(),
    };
    Error::invalid(format!("`{word}` is not a command, nor a folder to open")).with_hint(hint)
}

fn connection(global: Global) -> Connection {
    let Global {
        registry: target,
        project,
        location,
        read_only,
        endpoint,
        allow_http,
        ca_cert,
        ..
    } = global;
    let token = secret_in("SKILLREG_TOKEN");
    Connection {
        target,
        project,
        location,
        read_only,
        endpoint,
        allow_http,
        ca_cert,
        token,
        stays_open: false,
    }
}

fn on_runtime(work: impl Future<Output = Done>) -> Done {
    on_threads(Builder::new_current_thread(), work)
}

fn on_threads(mut builder: Builder, work: impl Future<Output = Done>) -> Done {
    let processors = std::thread::available_parallelism().map_or(2, usize::from);
    let runtime = builder
        // One of them may be waiting for standard input.
        .max_blocking_threads(processors + 2)
        .enable_all()
        .build()
        .map_err(|cause| Error::unable("start", cause))?;
    let done = runtime.block_on(work);
    // A preview that is still being laid out must not hold up the exit.
    runtime.shutdown_background();
    done
}

async fn interface(connection: Connection, start: Option<PathBuf>) -> Done {
    if !(std::io::stdin().is_terminal() && std::io::stdout().is_terminal()) {
        let error = Error::invalid("the terminal interface needs a terminal");
        return Err(Failure::Usage(
            error.with_hint("`skillreg --help` lists the commands for scripts"),
        ));
    }
    Ok(crate::tui::run(Connection { stays_open: true, ..connection }, start).await?)
}

async fn dispatch(
    command: RegistryCommand,
    shared: &SharedRegistry,
    connection: &Connection,
    out: &Output,
) -> Done {
    use RegistryCommand::*;
    let registry = &**shared;
    let move_to = |state| Change::Edit(Edit::move_to(state));
    let (skill, change, yes) = match command {
        Publish(args) => return publish::publish(shared.clone(), args, out).await,
        Import(args) => return sources::import(shared.clone(), args, out).await,
        Adopt(args) => return adopt::adopt(shared, args, connection, out).await,
        Pull(args) => return sources::pull(shared, args, out).await,
        Sources { command } => return sources::sources(registry, command, out).await,
        Mcp => return Ok(crate::mcp::Mcp::new(shared.clone()).serve_stdio().await?),
        Search(args) => return search::search(registry, args, out).await,
        Grep(args) => return discovery::grep(registry, args, out).await,
        Similar { skill } => return discovery::similar(registry, skill, out).await,
        Triggers { skill, prompts } => {
            return discovery::triggers(registry, skill, prompts, out).await;
        }
        Agents(command) => return search::agents(registry, command, out).await,
        Copy(args) => return copy::copy(shared, args, connection, out).await,
        Token(command) => return token::token(registry, command, out).await,
        Access(command) => return access::access(registry, command, out).await,
        Diff { from, to } => return diff::diff(registry, &from, to, out).await,
        List(args) => return skills::list(registry, args, out).await,
        Show { skill: Some(skill), file, .. } => {
            return skills::show(registry, &skill, file.as_deref(), out).await;
        }
        Show { set, .. } => return sets::show(registry, set.as_ref(), out).await,
        Set(command) => return sets::set(registry, command, out).await,
        Revisions(args) => return skills::revisions(registry, &args.skill, out).await,
        Publishers { id } => return skills::publishers(registry, id, out).await,
        Download { skill, output } => {
            return skills::download(registry, &skill, &output, out).await;
        }
        History { skill, limit } => return skills::history(registry, skill, limit, out).await,
        Operations { id, limit } => return skills::operations(registry, id, limit, out).await,
        Review(command) => return governance::review(registry, command, out).await,
        Withdraw(args) => {
            return governance::take_back(registry, args, Release::Withdrawn, out).await;
        }
        Bin => return governance::bin(registry, out).await,
        Undo(args) => return governance::undo(registry, &args.skill, args.yes, out).await,
        Usage { skill } => return governance::usage(registry, skill, out).await,
        Update(args) => (args.skill.clone(), Change::Edit(lifecycle::edit(args)), false),
        Activate { skill } => {
            let default_revision = skill.revision.clone().map(Some);
            (skill, Change::Edit(Edit { default_revision, ..Edit::move_to(State::Active) }), false)
        }
        Disable(args) => (args.skill, move_to(State::Disabled), false),
        Deprecate { target, reason, replaced_by } => {
            return lifecycle::deprecate(registry, target, reason, replaced_by, out).await;
        }
        Decommission(args) => (args.skill, move_to(State::Decommissioned), args.yes),
        Rollback { skill, withdraw: true, reason } => {
            return lifecycle::roll_back_and_withdraw(registry, &skill, reason, out).await;
        }
        Rollback { skill, .. } => (skill, Change::RollBack, false),
        Delete { skill, purge: true, yes } => {
            let change = Change::Purge(skill.revision.clone());
            return lifecycle::change_deleted(registry, &skill, change, yes, out).await;
        }
        Undelete { skill } => {
            let change = Change::Undelete(skill.revision.clone());
            return lifecycle::change_deleted(registry, &skill, change, true, out).await;
        }
        Delete { skill, yes, .. } => {
            let change = skill.revision.clone().map_or(Change::Delete, Change::DeleteRevision);
            (skill, change, yes)
        }
    };
    lifecycle::change(registry, &skill, change, yes, out).await
}
