//! The examples in `--help`, the manual pages and the shell completions.

use std::path::Path;

use clap::{Command, CommandFactory};

use super::Done;
use super::args::Cli;
use super::output::Stdout;
use crate::model::Error;

const OVERVIEW: &str = "\
Examples:
  skillreg                                  open the terminal interface
  skillreg validate ./release-notes         check a skill, offline
  skillreg publish ./skills --activate      upload and serve every skill in a folder
  skillreg search write release notes       find the skill for a task
  skillreg install release-notes            give it to your coding agents

SKILL is a short ID, a full ID, a resource name or a URN.
Exit status: 0 done, 1 refused or invalid, 2 wrong usage, 3 could not run.";

/// Each is shown in the help of the command that it starts with.
const EXAMPLES: &[&str] = &[
    "new release-notes",
    "validate ./skills --strict",
    "validate ./release-notes --fix",
    "pack ./release-notes -o release-notes.zip",
    "publish ./skills --activate",
    "publish ./release-notes --revision v1-2-0 --label team=web",
    "import acme/skills --skill pdf",
    "adopt --global --dry-run",
    "adopt .claude/skills/release-notes",
    "list --state ACTIVE --label team=web",
    "search write the notes for a release",
    "search --keyword 'name:gke* AND NOT description:beta'",
    "agents add agent-card.json",
    "show release-notes@rev-2 --file SKILL.md",
    "diff release-notes @rev-2",
    "diff release-notes ./release-notes",
    "download release-notes@rev-2 -o release-notes.zip",
    "update release-notes --default-revision rev-2",
    "activate release-notes@rev-2",
    "deprecate release-notes --reason 'Use changelog'",
    "delete release-notes@rev-1",
    "copy --all --to https://skills.example.com",
    "install release-notes code-review",
    "install release-notes@rev-2 --agent codex --global",
    "install --set web",
    "set add web release-notes code-review",
    "show --set web",
    "sync --registry https://skills.example.com",
    "mcp --registry team",
    "token create ci --role user --expires 90d",
    "access grant release-notes ci@mobile --role viewer",
    "remote add team https://skills.example.com --token -",
    "serve --listen 0.0.0.0:8420 --tls-cert cert.pem --tls-key key.pem",
    "admin backup skills.backup",
    "admin restore skills.backup --registry postgres://localhost/skills",
    "completions bash",
];

pub fn command() -> Command {
    Cli::command().after_help(OVERVIEW).mut_subcommands(|command| {
        let own = EXAMPLES.iter().filter(|it| it.split(' ').next() == Some(command.get_name()));
        match own.map(|it| format!("\n  skillreg {it}")).collect::<String>() {
            lines if lines.is_empty() => command,
            lines => command.after_help(format!("Examples:{lines}")),
        }
    })
}

pub fn completions(shell: clap_complete::Shell) -> Done {
    clap_complete::generate(shell, &mut command(), "skillreg", &mut Stdout);
    Ok(())
}

pub fn pages(folder: Option<&Path>) -> Done {
    let written = match folder {
        Some(folder) => std::fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(command(), folder)),
        None => clap_mangen::Man::new(command()).render(&mut Stdout),
    };
    Ok(written.map_err(|cause| Error::unable("write the manual", cause))?)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_example_is_a_valid_command_line() {
        for example in super::EXAMPLES {
            let words = shlex::split(&format!("skillreg {example}")).unwrap();
            super::command().try_get_matches_from(words).unwrap();
        }
    }
}
