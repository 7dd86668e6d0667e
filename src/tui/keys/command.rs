//! The views, the groups of keys, and what a key can ask for.

use crate::model::{State, spelled};
use crate::tui::widgets::Motion;

spelled! {
    View {
        Registry = "Registry",
        Workspace = "Workspace",
        Agents = "A2A agents",
        Activity = "Activity",
        Access = "Access",
        Review = "Review",
        Sources = "Sources",
        Sets = "Sets",
        Search = "Search",
    }
}

impl View {
    pub fn groups(self) -> &'static [Group] {
        use Group::*;
        match self {
            Self::Registry => &[Registry, Lifecycle, Views, Moving],
            Self::Workspace => &[Workspace, Lists, Views, Moving],
            Self::Agents => &[Agents, Lists, Views, Moving],
            Self::Activity => &[Activity, Lists, Views, Moving],
            Self::Access => &[Access, Views, Moving],
            Self::Review => &[Queue, Lists, Views, Moving],
            Self::Sources => &[Sources, Lists, Views, Moving],
            Self::Sets => &[Sets, Lists, Views, Moving],
            Self::Search => &[Finding],
        }
    }

    /// For a narrow header.
    pub fn short_name(self) -> &'static str {
        match self {
            Self::Registry => "Reg",
            Self::Workspace => "Work",
            Self::Agents => "A2A",
            Self::Activity => "Act",
            Self::Access => "Acc",
            Self::Sources => "Src",
            Self::Review => "Rev",
            Self::Sets | Self::Search => self.as_str(),
        }
    }

    /// Whether the header names it.
    pub fn has_tab(self) -> bool {
        self != Self::Search
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Move(Motion),
    ScrollPreview(Motion),
    /// Go in, or accept.
    Enter,
    /// Close, clear or go up, whichever is nearest.
    Back,
    Out,
    Next,
    Previous,
    NextTab,
    PreviousTab,
    Open,
    Zoom,
    Sort,
    Reverse,
    Earlier,
    Grants,
    Mouse,
    Raw,
    Search,
    NextMatch,
    PreviousMatch,
    Mark,
    MarkRange,
    MarkAll,
    Upload,
    UploadAndServe,
    States,
    MoveTo(State),
    MakeDefault,
    RollBack,
    Approve,
    ApproveAndServe,
    Reject,
    RequireReview,
    Pull,
    PullAll,
    Withdraw,
    Undelete,
    Purge,
    Edit,
    EditText,
    EditOutside,
    New,
    Fix,
    UploadChanged,
    Adopt,
    AdoptAll,
    Undo,
    Redo,
    CopyInstall,
    CopyRecipe,
    JoinSet,
    Budget,
    Install,
    InstallGlobally,
    Sync,
    SyncGlobal,
    Upgrade,
    Save,
    Download,
    Copy,
    Delete,
    Refresh,
    Switch,
    Show(View),
    InstallModel,
    Similar,
    TryPrompt,
    Palette,
    Help,
    Suspend,
    Quit,
}

/// Where a binding applies. Several are active at once, and the first that has the key wins.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Group {
    Welcome,
    Registry,
    Lifecycle,
    Workspace,
    Agents,
    Activity,
    Access,
    Queue,
    Sources,
    Sets,
    Lists,
    Views,
    Finding,
    Palette,
    Moving,
    Searching,
    Path,
    Review,
    Form,
    Editor,
    Menu,
    Buttons,
    Prompt,
    Help,
    Notice,
    Secret,
    Waiting,
    Anywhere,
}
