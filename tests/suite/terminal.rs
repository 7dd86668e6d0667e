//! The real binary on a real pseudo-terminal.

use std::io::{Read, Write};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use crate::support::sandbox::{PROGRAM, Sandbox};

fn cells(count: u16) -> std::num::NonZeroU16 {
    count.try_into().unwrap()
}

fn has_mouse(screen: &vt100::Screen) -> bool {
    screen.mouse_protocol_mode() != vt100::MouseProtocolMode::None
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
        Self::run(sandbox, PROGRAM, line, [("EDITOR", editor)])
    }

    fn run<const N: usize>(
        sandbox: &Sandbox,
        program: &str,
        line: &str,
        variables: [(&str, &str); N],
    ) -> Self {
        let pty = native_pty_system().openpty(PtySize::default()).unwrap();
        let mut command = CommandBuilder::new(program);
        command.args(shlex::split(line).unwrap());
        command.cwd(sandbox.path(""));
        command.env_clear();
        sandbox.environment().into_iter().for_each(|(name, value)| command.env(name, value));
        variables.into_iter().for_each(|(name, value)| command.env(name, value));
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
        let deadline = Instant::now() + Duration::from_secs(40);
        while !holds(self.parser.screen()) {
            let Ok(bytes) =
                self.output.recv_timeout(deadline.saturating_duration_since(Instant::now()))
            else {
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
        self.is_restored();
        assert!(self.child.wait().unwrap().success());
    }

    fn click(&mut self, text: &str) -> &mut Self {
        let rows: Vec<String> =
            self.shows(text).until(has_mouse).parser.screen().rows(0, 80).collect();
        let (row, line) = rows.iter().enumerate().find(|(_, line)| line.contains(text)).unwrap();
        let column = line[..line.find(text).unwrap()].chars().count();
        self.press(&format!("\x1b[<0;{0};{1}M\x1b[<0;{0};{1}m", column + 1, row + 1))
    }

    #[track_caller]
    fn is_restored(&mut self) {
        self.until(|it| {
            !it.alternate_screen() && !it.bracketed_paste() && !it.hide_cursor() && !has_mouse(it)
        });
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
    terminal.shows("Import a repository").until(vt100::Screen::bracketed_paste);
    terminal.parser.screen_mut().set_size(cells(45), cells(160));
    terminal.master.resize(PtySize { rows: 45, cols: 160, ..PtySize::default() }).unwrap();
    terminal.shows("Warnings");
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
    terminal.shows("body-missing").press("jE").shows("editing --wait");
    terminal.press("Quick words.\n").shows("unpublished  valid");
    terminal.press("e").shows("Edit notes").press("\x0f").shows("editing --wait");
    terminal.press("More.\n").shows("Saved");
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
        .shows("[ Fix ]")
        .press("\r")
        .shows("unpublished  valid");
    terminal.press("u").shows("This makes the new skill").press("a").shows("same    valid");
    sandbox.write("notes/added.md", "By another program.");
    terminal.shows("modified  valid").press("q").ends_restored();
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

#[test]
fn a_click_selects_until_the_mouse_is_given_back() {
    let sandbox = Sandbox::new();
    let mut terminal = Terminal::start(&sandbox, "", "");
    terminal.click("4 Act").shows("Operations").press("M").until(|it| !has_mouse(it));
    terminal.press("M").until(has_mouse).press("q").ends_restored();

    sandbox.write("../home/settings.toml", "mouse = false\n");
    let mut terminal = Terminal::start(&sandbox, "", "");
    assert!(!has_mouse(terminal.shows("Publishers").parser.screen()));
}

#[test]
fn a_key_of_the_users_wins_over_a_new_one_of_the_table() {
    let sandbox = Sandbox::new();
    sandbox.write("../home/settings.toml", "[keys.registry]\nupload = \"o\"\n");
    Terminal::start(&sandbox, "", "").shows("o upload").press("o").shows("A skill's folder");
}

#[test]
fn it_is_suspended_and_comes_back() {
    let sandbox = Sandbox::new();
    // Only a shell with job control can stop it: the signal is ignored in an orphaned process group.
    let script = format!("-mc '\"{PROGRAM}\"; echo stopped; read line; fg'");
    let mut terminal = Terminal::run(&sandbox, "/bin/sh", &script, []);
    terminal.shows("Publishers").until(has_mouse).press("\x1a").shows("stopped").is_restored();
    terminal.press("\n").shows("Publishers").until(has_mouse).press("q").ends_restored();
}

#[test]
fn a_panic_gives_the_terminal_back_and_says_why() {
    // The program has no way to be made to panic, so this test runs itself in its place.
    if std::env::var_os("PANIC_ON_A_TERMINAL").is_some() {
        let mut terminal = skillreg::tui::Terminal::open().unwrap();
        terminal.take_mouse(true).unwrap();
        crossterm::event::read().unwrap();
        terminal.draw(|_| panic!("a fault in drawing")).unwrap();
    }
    let (sandbox, tests) = (Sandbox::new(), std::env::current_exe().unwrap());
    let line = "--exact terminal::a_panic_gives_the_terminal_back_and_says_why";
    let mut terminal =
        Terminal::run(&sandbox, tests.to_str().unwrap(), line, [("PANIC_ON_A_TERMINAL", "1")]);
    terminal.until(has_mouse).press("x").shows("a fault in drawing").is_restored();
    assert!(!terminal.child.wait().unwrap().success());
}

#[test]
fn a_hung_server_holds_up_no_key_and_is_sent_no_change() {
    let sandbox = Sandbox::new();
    for name in ["alpha", "beta"] {
        sandbox.skill(name, "Do the work.");
    }
    sandbox.ok("publish alpha beta --activate");
    let token = sandbox.ok("token create me --role admin");
    let mut server = Terminal::start(&sandbox, "serve --listen 127.0.0.1:0", "");
    let said = server
        .shows("http://127.0.0.1:")
        .until(|it| it.cursor_position().1 == 0)
        .parser
        .screen()
        .contents();
    let url = said.split_whitespace().find(|it| it.starts_with("http://")).unwrap();
    let variables = [("SKILLREG_REGISTRY", url), ("SKILLREG_TOKEN", token.trim())];
    let mut terminal = Terminal::run(&sandbox, PROGRAM, "", variables);
    terminal.shows("Do the work.");

    let process = server.child.process_id().unwrap();
    crate::support::sandbox::signal(process, "-STOP");
    terminal.press("jx").shows("Disable beta?").press("\r").shows("Esc cancels");
    terminal.press("k").shows("›alpha").press("\x1b").shows("Cancelled");
    terminal.press("q").ends_restored();
    crate::support::sandbox::signal(process, "-CONT");
    crate::support::sandbox::signal(process, "-TERM");
    server.child.wait().unwrap();
    assert_eq!(sandbox.json("show beta")["state"], "ACTIVE");
}
