//! The terminal interface, as a user sees it.

use crossterm::event::{Event, KeyEvent, KeyEventKind};
use insta::assert_snapshot;
use ratatui::style::{Color, Modifier};
use skillreg::model::{Edit, State};
use skillreg::registry::{Change, Upload};
use skillreg::tui::{Effect, Message, Settings};

use crate::support::archives::zip;
use crate::support::registries::{Client, Fixture, Kind};
use crate::support::sandbox::Sandbox;
use crate::support::screen::{Screen, key};
use crate::support::{assert_has, skill_md};

const TRIAGE: &str = "# Incident triage

1. Read the alert and the **last deploy**.
2. Run `scripts/owner.sh` with the service name.

| Severity | Answer within |
|---|---|
| 重大 | 5 minutes |

```sh
echo \"done\" # say so
```

<!-- agents read this too -->";

pub async fn catalogue() -> (Fixture, Client) {
    let fixture = Fixture::new(Kind::Sqlite).await;
    let registry = fixture.client().await;
    registry.serve("incident-triage", "An early draft.").await;
    let archive = zip([
        ("SKILL.md", &*skill_md("incident-triage", TRIAGE)),
        ("scripts/owner.sh", "echo web\n"),
    ]);
    let upload = Upload { archive, serve: true, ..Upload::default() };
    registry.send("incident-triage", upload).await.unwrap();
    registry.serve("release-notes", "One.").await;
    registry.upload("weekly-report", "One.").await;
    (fixture, registry)
}

#[tokio::test]
async fn the_registry_view_at_both_sizes() {
    let (_fixture, registry) = catalogue().await;
    let mut screen = Screen::open(&registry, 80, 24).await;
    assert_snapshot!("registry_80x24", screen.text());
    assert_snapshot!("states_80x24", screen.press("s").await);
    assert_snapshot!("help_80x24", screen.press("Esc ?").await);
    assert_snapshot!("form_80x24", screen.press("Esc e").await);
    screen.resize(160, 45).await;
    assert_snapshot!("diff_160x45", screen.press("Esc ] ]").await);
}

#[tokio::test]
async fn a_skill_goes_from_its_folder_to_its_end_by_keyboard() {
    let (fixture, sandbox) = (Fixture::new(Kind::Sqlite).await, Sandbox::new());
    let registry = fixture.client().await;
    let mut screen = Screen::open(&registry, 80, 24).await;
    assert_has(screen.text(), "u  Import a repository");

    sandbox.write("notes/SKILL.md", "---\nname: Notes\ndescription: Takes notes.\n---\nOne.\n");
    screen.press("u").await;
    screen.paste(sandbox.path("no")).await;
    let stopped = screen.press("Tab Enter Enter a").await;
    assert_has(&stopped, "2 | name: Notes");
    assert_has(&stopped, "Nothing can be sent");
    assert_eq!(registry.ids("publisher=private").await, [""; 0]);

    sandbox.skill("notes", "One.");
    assert_has(screen.press("R").await, "This makes the new skill notes");
    assert_has(screen.press("Enter").await, "Uploaded rev-1 for review; private-notes is DISABLED");
    screen.press("a Enter").await;
    assert_eq!(registry.served("notes").await.unwrap(), "rev-1");

    sandbox.skill("notes", "Two.");
    assert_has(screen.press("u Enter").await, "+ Two.");
    assert_has(screen.press("Enter m").await, "Consumers get rev-2 in place of rev-1");
    screen.press("Enter").await;
    assert_eq!(registry.served("notes").await.unwrap(), "rev-2");
    screen.press("r Enter").await;
    assert_eq!(registry.served("notes").await.unwrap(), "rev-1");

    assert_has(screen.press("X").await, "deprecate it first");
    screen.press("p").await;
    screen.write("Use memos.").await;
    assert_has(screen.press("Enter").await, "is deprecated: Use");
    assert_has(screen.press("X Enter").await, "That does not match");
    screen.write("notes").await;
    screen.press("Enter").await;
    assert_eq!(registry.get("notes").await.state, State::Decommissioned);
}

#[tokio::test]
async fn the_preview_has_a_raw_view_files_and_find() {
    let (_fixture, registry) = catalogue().await;
    let mut screen = Screen::open(&registry, 160, 45).await;
    assert_has(screen.text(), "<!-- agents read this too -->");
    assert_has(screen.press("v").await, " 2 name: incident-triage");
    screen.press("v Enter Enter /").await;
    assert_has(screen.write("THE").await, "/THE: 1 of 3");
    assert_has(screen.press("Enter n").await, "/THE: 2 of 3");
    assert_has(screen.press("Esc ] j j Enter").await, "1 echo web");
    assert_has(screen.press("] ] ]").await, "added rev-2, default rev-1 → rev-2");
}

#[tokio::test]
async fn marked_skills_take_an_action_together() {
    let (_fixture, registry) = catalogue().await;
    let mut screen = Screen::open(&registry, 80, 24).await;
    assert_has(screen.press("Space Space Space x").await, "This leaves out 1 marked skill");
    screen.press("Tab Enter").await;
    assert_eq!(registry.ids("state=DISABLED").await.len(), 3);
    screen.press("g Space Space e").await;
    screen.write("team=web").await;
    screen.press("Ctrl-S").await;
    assert_eq!(
        registry.ids("labels.team=web").await,
        ["private-incident-triage", "private-release-notes"]
    );
}

#[tokio::test]
async fn a_download_replaces_no_file() {
    let ((_fixture, registry), sandbox) = (catalogue().await, Sandbox::new());
    let mut screen = Screen::open(&registry, 160, 24).await;
    for expected in ["Wrote ", "already exists"] {
        screen.press("w").await;
        screen.paste(sandbox.path("a.zip")).await;
        assert_has(screen.press("Enter").await, expected);
    }
    assert_eq!(sandbox.json("validate a.zip")[0]["name"], "incident-triage");
}

#[tokio::test]
async fn others_changes_appear_and_a_stale_action_is_refused() {
    let (_fixture, registry) = catalogue().await;
    let mut screen = Screen::open(&registry, 80, 24).await;
    screen.press("j").await;
    registry.upload("alpha", "One.").await;
    let shown = screen.tick().await;
    assert_has(&shown, " alpha ");
    assert_has(&shown, "›release-notes");

    screen.press("e").await;
    screen.write(" by hand").await;
    registry.move_to("release-notes", State::Disabled).await.unwrap();
    assert_has(screen.press("Ctrl-S").await, "changed since you saw it");
    assert_has(screen.press("Esc").await, "release-notes by hand");
    screen.press("Ctrl-S").await;
    assert_eq!(registry.get("release-notes").await.display_name.text, "release-notes by hand");
}

#[tokio::test]
async fn no_paste_release_or_stray_key_destroys_anything() {
    let (_fixture, registry) = catalogue().await;
    let mut screen = Screen::open(&registry, 80, 24).await;
    let before = screen.text();
    screen.paste("d\t\rq").await;
    let release = KeyEvent { kind: KeyEventKind::Release, ..key("j") };
    screen.send([Message::Input(Event::Key(release))]).await;
    assert_eq!(screen.text(), before);

    assert_has(screen.press("d").await, "[ Cancel ]");
    screen.press("Enter Esc Esc Esc").await;
    assert_eq!(registry.ids("publisher=private").await.len(), 3);
    assert!(screen.effects.is_empty(), "Esc never quits");
    screen.press("Enter d Tab Enter q").await;
    assert_eq!(registry.ids("publisher=private").await.len(), 2);
    assert!(matches!(screen.effects[..], [Effect::Quit]));
}

#[tokio::test]
async fn an_idle_screen_is_not_drawn_again() {
    let (_fixture, registry) = catalogue().await;
    let mut screen = Screen::open(&registry, 80, 24).await;
    screen.app.take_dirty();
    screen.tick().await;
    assert!(!screen.app.take_dirty() && !screen.app.shows_spinner());
}

#[tokio::test]
async fn hidden_characters_are_shown_as_marks() {
    let fixture = Fixture::new(Kind::Sqlite).await;
    let registry = fixture.client().await;
    registry.upload("notes", "a\x1b[2Jb\u{202e}c\u{e0041}").await;
    let edit = Edit { display_name: Some("x\x1b]0;\u{9b}".into()), ..Edit::default() };
    registry.change("notes", Change::Edit(edit)).await.unwrap();
    let mut screen = Screen::open(&registry, 160, 45).await;
    assert_has(screen.text(), "a␛[2Jb<U+202E>c<U+E0041>");
    for keys in ["v", "] ] ]", "]", "e"] {
        assert!(!screen.press(keys).await.contains(['\x1b', '\u{9b}', '\u{202e}']), "{keys}");
    }
}

#[rustfmt::skip]
const EVERY_SCREEN: &[&str] = &[
    "f i", "E", "3 u", "4 Enter", "4 l", "4 ]", ": u", "j k", "s", "o", "?", "e", "d", "p", "w", "X", "u",
    "/ s", "V j x", "* e", "Enter Enter ]", "] j", "+", "h +", "Enter m", "r", "i", "c",
    "2", "2 e", "2 u", "2 U", "2 U l", "2 n", "5", "5 n", "5 n a Enter", "A n", "6", "6 l", "6 x", "6 * a", "6 S", "W", "4 ] ]", "[", "j x Enter z",
];

/// On the Registry view, with some skills in the workspace.
async fn in_a_project(registry: &Client, sandbox: &Sandbox, settings: Settings) -> Screen {
    sandbox.skill("release-notes", "Changed.");
    sandbox.skill("fresh", "[a](a.md)");
    let mut screen =
        Screen::unopened(registry, settings, Some(sandbox.path(""))).opened(80, 24).await;
    screen.press("1").await;
    screen
}

#[tokio::test]
async fn every_screen_is_drawn_at_every_size() {
    let (_fixture, registry) = catalogue().await;
    let sandbox = Sandbox::new();
    for keys in EVERY_SCREEN {
        let mut screen = in_a_project(&registry, &sandbox, Settings::default()).await;
        screen.press(keys).await;
        for width in [0, 1, 39, 40, 41, 75, 76, 109, 110, 300] {
            for height in [0, 1, 11, 12, 13, 39, 40] {
                screen.resize(width, height).await;
                let text = screen.text();
                match (width, height) {
                    (40.., 12..) => assert!(text.starts_with(" skillr"), "{text}"),
                    (39.., 11..) => assert_has(text, "needs a window"),
                    _ => {}
                }
            }
        }
    }
}

#[tokio::test]
async fn only_the_terminals_own_colours_are_used() {
    let (_fixture, registry) = catalogue().await;
    let sandbox = Sandbox::new();
    let palette =
        [Color::Reset, Color::Red, Color::Green, Color::Yellow, Color::Magenta, Color::Cyan];
    for (colour, allowed) in [(true, &palette[..]), (false, &palette[..1])] {
        for keys in EVERY_SCREEN {
            let settings = Settings { colour, ..Settings::default() };
            let mut screen = in_a_project(&registry, &sandbox, settings).await;
            screen.resize(160, 45).await;
            assert!(screen.style_of("›incident").add_modifier.contains(Modifier::REVERSED));
            screen.press(keys).await;
            for cell in screen.buffer().content {
                let is_brightened = cell.modifier.contains(Modifier::BOLD)
                    && [Color::Cyan, Color::Yellow].contains(&cell.fg);
                assert!(!is_brightened, "{keys}: {cell:?} is lost on a light background");
                assert!(allowed.contains(&cell.fg) && cell.bg == Color::Reset, "{keys}: {cell:?}");
            }
        }
    }
}
