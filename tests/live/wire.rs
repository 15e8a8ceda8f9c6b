//! The streaming protocols that harnesses speak to a model.

use serde_json::{Value, json};

/// A tool call in one harness's own vocabulary.
#[derive(Debug, Clone)]
pub struct ToolCall {
    pub name: &'static str,
    pub input: Value,
}

/// What the model says next: a call, or with none the end of its turn.
pub struct Turn<'a> {
    pub id: String,
    pub call: Option<&'a ToolCall>,
}

pub struct Wire {
    /// How the path of a request ends.
    pub path: &'static str,
    /// The tool results in a request, oldest first.
    pub results: fn(&Value) -> Vec<&Value>,
    /// The server-sent events of the reply.
    pub events: fn(&Turn) -> Vec<Value>,
}

pub const WIRES: [Wire; 4] = [
    Wire {
        path: "/messages",
        results: |request| {
            let blocks = items(request, "messages").flat_map(|message| items(message, "content"));
            blocks.filter(|block| block["type"] == "tool_result").collect()
        },
        events: anthropic_messages,
    },
    Wire {
        path: "/responses",
        results: |request| items(request, "input").filter_map(|item| item.get("output")).collect(),
        events: openai_responses,
    },
    Wire {
        path: "/chat/completions",
        results: |request| items(request, "messages").filter(|m| m["role"] == "tool").collect(),
        events: openai_chat,
    },
    Wire {
        path: ":streamGenerateContent",
        results: |request| {
            let parts = items(request, "contents").flat_map(|content| items(content, "parts"));
            parts.filter_map(|part| part.get("functionResponse")).collect()
        },
        events: gemini,
    },
];

/// The usage that each reply reports.
pub const INPUT_TOKENS: u64 = 900;
pub const OUTPUT_TOKENS: u64 = 100;
const FAREWELL: &str = "That is all.";

pub fn items<'a>(value: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    value[key].as_array().into_iter().flatten()
}

fn anthropic_messages(Turn { id, call }: &Turn) -> Vec<Value> {
    let (block, delta, stop) = match call {
        Some(ToolCall { name, input }) => (
            json!({ "type": "tool_use", "id": id, "name": name, "input": {} }),
            json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
            "tool_use",
        ),
        None => (
            json!({ "type": "text", "text": "" }),
            json!({ "type": "text_delta", "text": FAREWELL }),
            "end_turn",
        ),
    };
    let usage = json!({ "input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS });
    let message = json!({
        "type": "message", "id": format!("msg_{id}"), "model": "scripted",
        "role": "assistant", "content": [], "usage": usage,
    });
    vec![
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ]
}

fn openai_responses(Turn { id, call }: &Turn) -> Vec<Value> {
    let item = match call {
        // A patch is free text, not JSON arguments.
        Some(ToolCall { name, input: Value::String(text) }) => {
            json!({ "type": "custom_tool_call", "call_id": id, "name": name, "input": text })
        }
        Some(ToolCall { name, input }) => json!({
            "type": "function_call", "call_id": id, "name": name, "arguments": input.to_string(),
        }),
        None => json!({
            "type": "message", "role": "assistant",
            "content": [{ "type": "output_text", "text": FAREWELL }],
        }),
    };
    let usage = json!({
        "input_tokens": INPUT_TOKENS,
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    });
    vec![
        json!({ "type": "response.created", "response": { "id": id } }),
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": { "id": id, "usage": usage } }),
    ]
}

fn openai_chat(Turn { id, call }: &Turn) -> Vec<Value> {
    let (delta, finish) = match call {
        Some(ToolCall { name, input }) => {
            let function = json!({ "name": name, "arguments": input.to_string() });
            let call = json!({ "index": 0, "id": id, "type": "function", "function": function });
            (json!({ "role": "assistant", "tool_calls": [call] }), "tool_calls")
        }
        None => (json!({ "role": "assistant", "content": FAREWELL }), "stop"),
    };
    vec![json!({
        "object": "chat.completion.chunk", "id": id, "created": 1, "model": "scripted",
        "choices": [{ "index": 0, "delta": delta, "finish_reason": finish }],
        "usage": {
            "prompt_tokens": INPUT_TOKENS,
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    })]
}

fn gemini(Turn { call, .. }: &Turn) -> Vec<Value> {
    let part = match call {
        Some(ToolCall { name, input }) => {
            json!({ "functionCall": { "name": name, "args": input } })
        }
        None => json!({ "text": FAREWELL }),
    };
    vec![json!({
        "candidates": [{ "content": { "role": "model", "parts": [part] }, "finishReason": "STOP" }],
        "usageMetadata": {
            "promptTokenCount": INPUT_TOKENS,
            "candidatesTokenCount": OUTPUT_TOKENS,
            "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    })]
}
