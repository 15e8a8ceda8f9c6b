import { weave } from "./bridge.js";

/**
 * @typedef {object} Context
 * @property {string} cwd
 * @property {boolean} hasUI
 * @property {{ getSessionId(): string }} sessionManager
 * @property {{ confirm(title: string, text: string): Promise<boolean>, notify(text: string, level: string): void }} ui
 * @typedef {{ type: string, prompt?: string, systemPrompt?: string, content?: object[], outcome?: string, entries?: object[] }} PiEvent
 */

/** @param {Parameters<typeof weave>[0]} name @param {PiEvent} event @param {Context} context */
async function send(name, event, { cwd, hasUI, sessionManager, ui }) {
  const answer = await weave(name, { event, ctx: { cwd, hasUI, sessionId: sessionManager.getSessionId() } });
  if (answer.notice && hasUI) ui.notify(answer.notice, "warning");
  else if (answer.notice) console.error(answer.notice);
  return answer;
}

/** A message that stays in the conversation. @param {string} content @param {boolean} display */
const message = (content, display) => ({ customType: "weave", content, display });

/** @param {{ on(name: string, handler: (event: PiEvent, context: Context) => unknown): void }} pi */
export default function (pi) {
  /** @type {string | undefined} */
  let digest;
  /** A compaction in the middle of a turn has no prompt after it to carry the notes. */
  let isUnsent = false;
  for (const name of ["session_start", "session_compact"]) {
    pi.on(name, async ({ type }, context) => {
      digest = (await send("session-start", { type }, context)).context;
      isUnsent = true;
    });
  }
  pi.on("before_agent_start", async ({ type, prompt, systemPrompt }, context) => {
    const answer = await send("prompt-submit", { type, prompt }, context);
    isUnsent = false;
    return {
      systemPrompt: digest ? `${systemPrompt}\n\n${digest}` : undefined,
      message: answer.context ? message(answer.context, false) : undefined,
    };
  });
  pi.on("agent_before_settle", async ({ type, outcome, entries = [] }, context) => {
    const { goOn } = await send("stop", { type, outcome }, context);
    if (!goOn) return undefined;
    return { entries: [...entries, { type: "custom_message", ...message(goOn, true) }], continue: true };
  });
  pi.on("session_before_compact", async ({ type }, context) => void (await send("pre-compact", { type }, context)));
  pi.on("tool_call", async (event, context) => {
    const { decision, reason = "", stop } = await send("pre-tool-use", event, context);
    if (!decision || (decision === "ask" && (await context.ui.confirm("Allow this call?", reason)))) {
      return undefined;
    }
    return { block: true, reason, terminate: stop };
  });
  pi.on("tool_result", async (event, context) => {
    const answer = await send("post-tool-use", event, context);
    const text = [isUnsent && digest, answer.context].filter(Boolean).join("\n\n");
    isUnsent = false;
    if (!answer.output && !text) return undefined;
    const content = Array.isArray(answer.output) ? answer.output : (event.content ?? []);
    return { content: text ? [...content, { type: "text", text }] : content };
  });
}
