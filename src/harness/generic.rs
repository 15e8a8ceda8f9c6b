//! Version 1 of the `agent-harness-adapter` hook contract, for bridges and home-made agents.

use schemars::JsonSchema;
use serde::Serialize;

use super::claude_code;
use super::prelude::*;

pub(super) static HARNESS: Harness = Harness {
    id: "generic",
    name: "Any other agent",
    // A client of the first release may take any other answer than "allow" for a refusal, so a call
    // that goes ahead carries no text.
    abilities: Abilities { grant: Granting::BeforeCall, ..Abilities::BASIC },
    events: ["pre-tool", "post-tool", "prompt-submit", "session-start", "stop", "pre-compact", ""],
    payload: PayloadLayout {
        event: "event",
        call_id: "raw.tool_use_id",
        subagent: "raw.agent_id",
        tool: "tool.name|tool.kind",
        input: "tool.input",
        output: "tool_output",
        adjust,
        ..PayloadLayout::COMMON
    },
    tools: Toolbox::new(&[KINDS, claude_code::TOOLS]),
    reply,
    ..Harness::COMMON
};

const PATHS: &str = "path|file_path|filePath|file|paths";

const KINDS: ToolTable = &[
    ("shell", Does::Shell { command: "command|cmd", dir: "cwd|workdir|directory" }),
    ("read", Does::Custom(read)),
    ("write", Does::Custom(write)),
    ("fetch", Does::Fetch("url")),
];

/// The kind covers searches too.
fn read(input: &Value, cwd: &Path) -> Reading {
    if has(input, "pattern|query") {
        return Does::Grep { root: PATHS, include: "glob" }.read(input, cwd);
    }
    Does::View(PATHS).read(input, cwd)
}

fn write(input: &Value, cwd: &Path) -> Reading {
    let as_patch = |keys| Does::Patch("patch|input|command|.").read(input, cwd).or(Err(keys));
    Does::Write(PATHS).read(input, cwd).or_else(as_patch)
}

/// A tool is read by the table of the harness it came from, if that is known, else by its kind.
fn adjust(envelope: &mut Envelope) {
    envelope.can_grant &= is(envelope.payload, "can_grant", true);
    let Some(tool) = envelope.tool else { return };
    let named = text(envelope.payload, "harness").map(|id| match id {
        "claude" => "claude-code",
        "factory" => "factory-droid",
        _ => id,
    });
    if let Some(origin) = named.and_then(super::find) {
        envelope.tools = &origin.tools;
        if origin.tools.find(tool).is_some() {
            return;
        }
    }
    let kind = text(envelope.payload, "tool.kind");
    if let Some((_, does)) = KINDS.iter().find(|(name, _)| Some(*name) == kind) {
        envelope.identity = Identity::Like(does);
    }
}

/// What `weave hook --agent generic` prints. It always exits with status 0.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "answer", rename_all = "lowercase")]
#[schemars(title = "weave hook answer")]
enum GenericReply<'a> {
    /// The policy has no objection.
    Allow {
        /// The call may also skip the agent's own prompt. Only sent after `can_grant`.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        grant: bool,
    },
    /// Do not run the call. Give the reason to the model; for an ask it names an approval id.
    Deny { reason: &'a str },
    /// Give this text to the model.
    Context { text: &'a str },
    /// On stop: do not end the turn, but give the reason to the model.
    Continue { reason: &'a str },
}

fn reply(_: &Value, answer: &Answer) -> Reply {
    let output = match (answer.objection(), answer.go_on(), answer.context()) {
        (Some(reason), ..) => GenericReply::Deny { reason },
        (_, Some(reason), _) => GenericReply::Continue { reason },
        (.., Some(text)) => GenericReply::Context { text },
        _ => GenericReply::Allow { grant: answer.grants() },
    };
    Reply { stdout: format!("{}\n", json!(output)), ..Reply::default() }
}

/// The JSON Schemas of what the hook reads and of what it prints.
pub(crate) fn schemas() -> Value {
    let events = HARNESS.events().map(|(name, _)| name).chain(["session-end"]);
    let string = |description: &str| json!({ "type": "string", "description": description });
    let boolean = |description: &str| json!({ "type": "boolean", "description": description });
    let tool = json!({
        "type": "object",
        "properties": {
            "name": string("The agent's own name for the tool; `mcp__server__tool` for MCP."),
            "kind": { "enum": KINDS.iter().map(|kind| kind.0).chain(["mcp", "other"]).collect::<Vec<_>>() },
            "input": { "description": "shell: `command`, optional `cwd`. read: `path`, and `pattern` for a search. write: `path` or `patch`. fetch: `url`, optional `method`." },
        },
        "required": ["name", "input"],
    });
    let input = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "weave hook event",
        "description": "What `weave hook --agent generic` reads from its standard input.",
        "type": "object",
        "properties": {
            "v": { "const": 1 },
            "harness": string("Who is asking. A harness that weave knows is read by its own table of tools."),
            "event": { "enum": events.collect::<Vec<_>>() },
            "session_id": string("Names the conversation, for limits and approvals."),
            "cwd": string("The project. Policies are found from here, and relative paths start here."),
            "prompt": string("The user's words, on prompt-submit."),
            "source": string("On session-start, `compact` if the conversation was just summarised."),
            "stop_hook_active": boolean("On stop, whether a hook has already made this turn go on."),
            "can_grant": boolean("On pre-tool, whether the agent can skip its own prompt for a grant. Its deny rules must still hold."),
            "tool": tool,
            "tool_output": { "description": "The tool's result, on post-tool." },
            "error": string("On post-tool, why the tool failed, if it did."),
            "raw": { "description": "The payload that a bridge translated." },
        },
        "required": ["v", "event"],
        "if": { "properties": { "event": { "enum": ["pre-tool", "post-tool"] } } },
        "then": { "required": ["tool"] },
    });
    json!({ "input": input, "output": schemars::schema_for!(GenericReply) })
}
