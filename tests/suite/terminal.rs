//! The real binary on a real pseudo-terminal.

use std::io::{Read, Write};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use crate::support::sandbox::{PROGRAM, Sandbox};

fn cells(count: u16) -> std::num::NonZeroU16 {
    count.try_into().unwrap()
}

pub struct Terminal {
    master: Box<dyn MasterPty>,
    keyboard: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    parser: vt100::Parser,
    child: Box<dyn Child + Send + Sync>,
}

impl Terminal {
    pub fn start(sandbox: &Sandbox, line: &str, editor: &str) -> Self {
        let pty = native_pty_system().openpty(PtySize::default()).unwrap();
        let mut command = CommandBuilder::new(PROGRAM);
        command.args(shlex::split(line).unwrap());
        command.cwd(sandbox.path(""));
        command.env_clear();
        sandbox.environment().into_iter().for_each(|(name, value)| command.env(name, value));
        command.env("EDITOR", editor);
        let child = pty.slave.spawn_command(command).unwrap();
        let (mut reader, (sender, output)) = (pty.master.try_clone_reader().unwrap(), channel());
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(length @ 1..) = reader.read(&mut bytes) {
                let _ = sender.send(bytes[..length].to_vec());
            }
        });
        let keyboard = pty.master.take_writer().unwrap();
        Self {
            master: pty.master,
            keyboard,
            output,
            parser: vt100::Parser::new(cells(24), cells(80), 0),
            child,
        }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    #[track_caller]
    fn until(&mut self, holds: impl Fn(&vt100::Screen) -> bool) -> &mut Self {
        while !holds(self.parser.screen()) {
            let Ok(bytes) = self.output.recv_timeout(Duration::from_secs(30)) else {
                panic!("the screen stayed:\n{}", self.parser.screen().contents())
            };
            self.parser.process(&bytes);
        }
        self
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        self.until(|screen| screen.contents().contains(text))
    }

    #[track_caller]
    fn ends_restored(&mut self) {
        self.until(|it| !it.alternate_screen() && !it.bracketed_paste() && !it.hide_cursor());
        assert!(self.child.wait().unwrap().success());
        let modes = self.master.get_termios().unwrap().local_flags;
        assert!(format!("{modes:?}").contains("ICANON"), "still raw: {modes:?}");
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = self.child.kill();
        }
    }
}

#[test]
fn it_starts_follows_a_resize_takes_a_paste_and_quits() {
    let sandbox = Sandbox::new();
    let mut terminal = Terminal::start(&sandbox, "", "");
    terminal.shows("Press u to upload").until(vt100::Screen::bracketed_paste);
    terminal.parser.screen_mut().set_size(cells(45), cells(160));
    terminal.master.resize(PtySize { rows: 45, cols: 160, ..PtySize::default() }).unwrap();
    terminal.shows("ACTIVE  rev-1");
    terminal.press("\x1b[200~q\x1b[201~/\x1b[200~authoring\x1b[201~").shows("1 of 1");
    terminal.press("\rq").ends_restored();
}

#[test]
fn a_signal_gives_the_terminal_back() {
    for signal in ["-TERM", "-INT", "-HUP"] {
        let sandbox = Sandbox::new();
        let mut terminal = Terminal::start(&sandbox, "", "");
        let process = terminal.shows("Publishers").child.process_id().unwrap();
        crate::support::sandbox::signal(process, signal);
        terminal.ends_restored();
    }
}

#[test]
fn an_editor_gets_every_key_and_its_work_is_validated() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/SKILL.md", "---\nname: notes\ndescription: Takes notes.\n---\n");
    sandbox.write("editor.sh", "echo \"editing $1\"; read line; echo \"$line\" >> \"$2\"");
    let mut terminal = Terminal::start(&sandbox, "notes", "sh editor.sh --wait");
    terminal.shows("body-missing").press("E").shows("editing --wait");
    terminal.press("Quick words.\n").shows("valid · unpublished");
    terminal.press("e").shows("Edit notes").press("\x0f").shows("editing --wait");
    terminal.press("More.\n").shows("(unsaved)").press("\x13").shows("Saved");
    assert!(sandbox.read("notes/SKILL.md").ends_with("---\nQuick words.\nMore.\n"));
}

#[test]
fn an_author_goes_from_an_empty_folder_to_a_served_skill() {
    let sandbox = Sandbox::new();
    let mut terminal = Terminal::start(&sandbox, ".", "");
    terminal.shows("No skills in").press("nnotes\r").shows("Edit notes");
    terminal.press("\x1b[B\x1b[B\x05 Or: never").shows("1 error").press("\x13").shows("Saved");
    terminal
        .press("\x03")
        .shows("Invalid")
        .press("F")
        .shows("in quotes")
        .press("\r")
        .shows("valid · unpublished");
    terminal.press("u").shows("This makes the new skill").press("a").shows("valid · same");
    sandbox.write("notes/added.md", "By another program.");
    terminal.shows("valid · modified").press("q").ends_restored();
    assert!(sandbox.json("show notes")["description"].as_str().unwrap().ends_with("Or: never"));
}

#[test]
fn unsaved_text_outlives_a_hang_up() {
    let sandbox = Sandbox::new();
    sandbox.skill("notes", "One.");
    let mut terminal = Terminal::start(&sandbox, ".", "");
    terminal
        .shows("unpublished")
        .press("e")
        .shows("Edit notes")
        .press("precious")
        .shows("precious");
    crate::support::sandbox::signal(terminal.child.process_id().unwrap(), "-HUP");
    terminal.ends_restored();
    Terminal::start(&sandbox, ".", "").shows("unpublished").press("e").shows("precious");
}

#[test]
fn keys_are_rebound_in_the_settings() {
    let sandbox = Sandbox::new();
    sandbox.write("../home/settings.toml", "[keys.registry]\nupload = \"ctrl+o\"\n");
    Terminal::start(&sandbox, "", "")
        .shows("Ctrl-O upload")
        .press("\x0f")
        .shows("A skill's folder");
    sandbox.write("../home/settings.toml", "[keys.registry]\nupload = \"q\"\n");
    Terminal::start(&sandbox, "", "").shows("`q` is the key of both");
}

#[test]
fn a_command_asks_before_it_deletes() {
    let sandbox = Sandbox::new();
    sandbox.skill("notes", "One.");
    sandbox.ok("publish notes");
    for (answer, reply) in [("\n", "nothing was changed"), ("y\n", "Deleted private-notes")] {
        Terminal::start(&sandbox, "delete notes", "").shows("[y/N]").press(answer).shows(reply);
    }
}
