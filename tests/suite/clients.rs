//! Other people's clients, against the real server. `.ci/run` installs them.

use std::path::PathBuf;
use std::process::Command;

use crate::support::sandbox::{PROGRAM, Run, Sandbox};

pub fn installed(path: &str) -> PathBuf {
    let folder = std::env::var_os("SKILLREG_TEST_CLIENTS")
        .expect("set SKILLREG_TEST_CLIENTS, as .ci/run does");
    PathBuf::from(folder).join(path)
}

/// A client in the sandbox. It sends no telemetry, and does not probe a cloud's metadata address.
pub fn command(sandbox: &Sandbox, program: &str) -> Command {
    let mut command = Command::new(installed(program));
    command.current_dir(sandbox.path("")).env_clear().envs(sandbox.environment()).envs([
        ("DO_NOT_TRACK", "1"),
        ("DISABLE_TELEMETRY", "1"),
        ("PYTHONDONTWRITEBYTECODE", "1"),
        ("NO_GCE_CHECK", "true"),
        ("GOOGLE_API_USE_CLIENT_CERTIFICATE", "false"),
    ]);
    command
}

pub fn skills_add(sandbox: &Sandbox, source: &str) {
    skills(sandbox, &["add", source, "-y", "-a", "claude-code", "codex"]);
}

pub fn skills(sandbox: &Sandbox, arguments: &[&str]) {
    let mut node = command(sandbox, "node/bin/node");
    node.arg(installed("skills/node_modules/.bin/skills"));
    let run = Run::from(node.args(arguments).output().unwrap());
    assert_eq!(run.status, 0, "{run}");
}

/// Runs `tests/clients/SCRIPT` with the Python of one environment.
fn run(environment: &str, script: &str) {
    let sandbox = Sandbox::new();
    sandbox.skill("release-notes", "Write the notes for a release from its merged changes.");
    sandbox.write("release-notes/references/style.md", "Be brief.");
    sandbox.ok("publish release-notes --activate");
    let token = sandbox.ok("token create client --role admin");
    let server = sandbox.serve("");
    let address = server.url.trim_start_matches("http://");
    let mut python = command(&sandbox, &format!("{environment}/bin/python"));
    python.arg(format!("{}/tests/clients/{script}", env!("CARGO_MANIFEST_DIR"))).envs([
        ("BASE", &*server.url),
        ("TOKEN", token.trim()),
        ("SKILLREG", PROGRAM),
        ("GCE_METADATA_HOST", address),
        ("GCE_METADATA_ROOT", address),
        ("GCE_METADATA_IP", address),
    ]);
    let run = Run::from(python.output().unwrap());
    assert_eq!(run.status, 0, "{run}");
}

#[test]
#[ignore = "needs outside clients"]
fn the_discovery_client_drives_every_method() {
    run("adk", "discovery.py");
}

#[test]
#[ignore = "needs outside clients"]
fn adk() {
    run("adk", "adk.py");
}

#[test]
#[ignore = "needs outside clients"]
fn the_agent_platform_sdk() {
    run("platform", "agent_platform.py");
}

#[test]
#[ignore = "needs outside clients"]
fn the_generated_client_on_services_and_agents() {
    run("adk", "services.py");
}

#[test]
#[ignore = "needs outside clients"]
fn the_mcp_sdk_over_stdio_and_http() {
    run("mcp", "mcp_sdk.py");
}

#[test]
#[ignore = "needs outside clients"]
fn the_skills_cli_installs_through_a_link() {
    let sandbox = Sandbox::new();
    for name in ["notes", "memos", "hidden"] {
        sandbox.skill(&format!("src/{name}"), "Body.");
    }
    sandbox.write("src/notes/references/style.md", "Be brief.");
    sandbox.ok("publish src --activate");
    sandbox.ok("disable hidden");
    let (link, server) = (sandbox.ok("token create share --link"), sandbox.serve(""));
    let add = |path: &str| {
        skills_add(&sandbox, &format!("{}/link/{}{path}", server.url, link.trim()));
        sandbox.path(".agents/skills").read_dir().unwrap().count()
    };
    assert_eq!(add("/catalog/local/global/skills/notes"), 1);
    assert_eq!(sandbox.read(".claude/skills/notes/references/style.md"), "Be brief.");
    assert_eq!(add("/catalog/local/global/publishers/private"), 2);
    assert_eq!(add(""), 4);
}
