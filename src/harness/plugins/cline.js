import { weave } from "./bridge.js";

/**
 * @typedef {object} Context
 * @property {{ conversationId?: string, parentAgentId?: string | null }} snapshot
 * @property {{ toolName: string, toolCallId: string }} [toolCall]
 * @property {unknown} [input]
 * @property {unknown} [result]
 */

/** Cline waits 3 s for a hook, and then runs the call. */
const TIMEOUT = 2600;

/** @type {Set<string | undefined>} */
const started = new Set();

/** @param {Parameters<typeof weave>[0]} event @param {Context} context */
function send(event, { snapshot: { conversationId, parentAgentId }, toolCall, input, result }) {
  const payload = {
    snapshot: { conversationId, parentAgentId },
    toolCall: { toolName: toolCall?.toolName, toolCallId: toolCall?.toolCallId },
    input,
    result,
    cwd: process.cwd(),
  };
  return weave(event, payload, TIMEOUT);
}

export default {
  name: "weave",
  manifest: { capabilities: ["hooks"] },
  hooks: {
    /** @param {Context} context */
    async beforeRun(context) {
      const isNew = !started.has(context.snapshot.conversationId);
      started.add(context.snapshot.conversationId);
      const digest = isNew ? (await send("session-start", context)).context : undefined;
      const texts = [digest, (await send("prompt-submit", context)).context].filter(Boolean);
      return texts.length ? { appendContext: texts.join("\n\n") } : undefined;
    },
    /** @param {Context} context */
    async beforeTool(context) {
      const { decision, reason, stop } = await send("pre-tool-use", context);
      return decision ? { skip: true, reason, stop } : undefined;
    },
    /** @param {Context} context */
    async afterTool(context) {
      const answer = await send("post-tool-use", context);
      return { result: answer.output, appendContext: answer.context };
    },
  },
};
