import { weave } from "./bridge.js";

/**
 * @typedef {{ role: string, content: { text?: string }[] }} Message
 * @typedef {object} Context
 * @property {{ conversationId?: string, agentId?: string, parentAgentId?: string | null, messages?: Message[] }} snapshot
 * @property {{ toolName: string, toolCallId: string }} [toolCall]
 * @property {unknown} [input]
 * @property {unknown} [result]
 */

/** Cline waits 3 s for a hook, and then runs the call. */
const TIMEOUT = 2600;

/** @type {Set<string | undefined>} */
const started = new Set();

/** @param {Parameters<typeof weave>[0]} event @param {Context} context @param {string} [prompt] */
function send(event, { snapshot: { conversationId, agentId, parentAgentId }, toolCall, input, result }, prompt) {
  const payload = {
    snapshot: { conversationId, agentId, parentAgentId },
    toolCall: { toolName: toolCall?.toolName, toolCallId: toolCall?.toolCallId },
    input,
    result,
    prompt,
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
      const last = context.snapshot.messages?.at(-1);
      const prompt = last?.role === "user" ? last.content.map((part) => part.text).join("\n") || undefined : undefined;
      const texts = [digest, (await send("prompt-submit", context, prompt)).context].filter(Boolean);
      return texts.length ? { appendContext: texts.join("\n\n") } : undefined;
    },
    /** @param {Context} context */
    async beforeTool(context) {
      const { decision, reason, stop, grant, context: appendContext } = await send("pre-tool-use", context);
      if (decision) return { skip: true, reason, stop };
      return { appendContext, policy: grant ? { autoApprove: true } : undefined };
    },
    /** @param {Context} context */
    async afterTool(context) {
      const answer = await send("post-tool-use", context);
      return { result: answer.output, appendContext: answer.context };
    },
  },
};
