//! The programs that run agents: how each speaks to a hook, and where its hooks are registered.

mod payload;
mod prelude;
mod reply;
pub(crate) mod setup;
pub(crate) mod shell;
mod tools;

mod agents;
mod amp;
mod antigravity;
mod claude_code;
mod cline;
mod codex;
mod codex_trust;
mod copilot;
mod cursor;
mod devin;
mod factory_droid;
mod gemini;
mod generic;
mod hits;
mod junie;
mod kilo;
mod opencode;
mod pi;
mod qwen;
mod vscode;
mod windsurf;

pub(crate) use setup::{
    Format, HookFile, HookHandler, Hooks, Installation, Layout, Scope, Switch, UserStep,
};

use std::path::Path;

use serde_json::Value;

use crate::model::{Abilities, Answer, Call};
pub(crate) use generic::schemas;
use payload::PayloadLayout;
pub(crate) use reply::Reply;
use setup::*;
use tools::Toolbox;

pub(crate) static ALL: &[&Harness] = &[
    &claude_code::HARNESS,
    &codex::HARNESS,
    &gemini::HARNESS,
    &qwen::HARNESS,
    &copilot::HARNESS,
    &opencode::HARNESS,
    &kilo::HARNESS,
    &pi::HARNESS,
    &cline::HARNESS,
    &cursor::HARNESS,
    &windsurf::HARNESS,
    &devin::HARNESS,
    &factory_droid::HARNESS,
    &amp::HARNESS,
    &junie::HARNESS,
    &vscode::HARNESS,
    &antigravity::HARNESS,
    &generic::HARNESS,
    &agents::HARNESS,
];

pub(crate) struct Harness {
    /// The value of `--agent`.
    pub(crate) id: &'static str,
    pub(crate) name: &'static str,
    pub(crate) abilities: Abilities,
    /// Programs on `PATH` that show the harness is in use.
    pub(crate) programs: &'static [&'static str],
    /// The harness's own directory, from the home directory.
    home: &'static str,
    /// A variable that moves it, and the way from the variable's value to it.
    home_var: Option<(&'static str, &'static str)>,
    /// The user's come first. Of several for one scope, an earlier one hides the later ones.
    pub(crate) places: &'static [HookFile],
    pub(crate) format: Format,
    /// The events to register.
    events: EventNames,
    pub(crate) switches: &'static [Switch],
    /// Variables that switch off the hooks of these scopes.
    pub(crate) off_vars: &'static [(&'static str, &'static [Scope])],
    /// Files that it may copy into a hook's environment. It looks for a relative one in the
    /// project and in each directory above.
    pub(crate) env_files: &'static [SettingsPath],
    /// Other harnesses whose hooks at these scopes this one runs too.
    pub(crate) also_runs: &'static [(&'static str, &'static [Scope])],
    /// What the user must do before a hook runs.
    pub(crate) steps: &'static [UserStep],
    /// What weave cannot see or do here.
    pub(crate) limits: &'static [&'static str],
    payload: PayloadLayout,
    tools: Toolbox,
    reply: fn(&Value, &Answer) -> Reply,
}

/// A payload that does not say what call is being made. The text names the cause.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub(crate) struct BadPayload(pub(crate) String);

pub(crate) fn find(id: &str) -> Option<&'static Harness> {
    ALL.iter().copied().find(|harness| harness.id == id)
}

impl Harness {
    const COMMON: Self = Self {
        id: "",
        name: "",
        abilities: Abilities::BASIC,
        programs: &[],
        home: "",
        home_var: None,
        places: &[],
        format: Format::Hooks(Hooks::COMMON),
        events: COMMON_EVENTS,
        switches: &[],
        off_vars: &[],
        env_files: &[],
        also_runs: &[],
        steps: &[],
        limits: &[],
        payload: PayloadLayout::COMMON,
        tools: Toolbox::new(&[]),
        reply: reply::to_plugin,
    };

    /// Puts an answer in the caller's words. `payload` is null if it could not be read.
    pub(crate) fn encode(&self, payload: &Value, mut answer: Answer) -> Reply {
        let caller = self.caller(payload);
        if let Answer::PostTool { output, .. } = &mut answer
            && !caller.abilities.redact
        {
            *output = None;
        }
        (caller.reply)(payload, &answer)
    }

    /// The call that this harness's `tool` makes with `input`.
    pub(crate) fn call(&self, tool: &str, input: &Value, cwd: &Path) -> Result<Call, BadPayload> {
        self.tools.call(tool, &tools::Identity::Own, input, cwd)
    }

    /// Whether weave knows what this harness's `tool` does.
    pub(crate) fn knows(&self, tool: &str) -> bool {
        self.tools.find(tool).is_some()
    }

    /// Some harnesses run the hooks that were installed for another.
    fn caller(&self, payload: &Value) -> &Self {
        (self.payload.guest)(payload).unwrap_or(self)
    }
}
