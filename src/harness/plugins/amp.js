import { weave } from "./bridge.js";

/**
 * @typedef {{ thread?: { id: string }, status?: string, output?: unknown, error?: string }} AmpEvent
 * @typedef {{ ui: { confirm(dialog: { title: string, message?: string }): Promise<boolean> } }} Context
 * @typedef {object} Amp
 * @property {(name: string, handler: (event: AmpEvent, context: Context) => unknown) => void} on
 * @property {{ workspaceRoot?: unknown }} [system]
 * @property {{ filePathFromURI(uri: unknown): string }} helpers
 */

/** @param {Amp} amp */
export default function (amp) {
  /** @type {Set<string | undefined>} */
  const started = new Set();

  /** @param {Parameters<typeof weave>[0]} name @param {object} event */
  function send(name, event) {
    const root = amp.system?.workspaceRoot;
    return weave(name, { ...event, cwd: root ? amp.helpers.filePathFromURI(root) : process.cwd() });
  }

  // The start of a session takes no result, so the digest goes with its first prompt.
  amp.on("session.start", (event) => void started.delete(event.thread?.id));
  amp.on("agent.start", async (event) => {
    const isNew = !started.has(event.thread?.id);
    started.add(event.thread?.id);
    const digest = isNew ? (await send("session-start", event)).context : undefined;
    const texts = [digest, (await send("prompt-submit", event)).context].filter(Boolean);
    return texts.length ? { message: { content: texts.join("\n\n") } } : {};
  });
  amp.on("tool.call", async (event, context) => {
    let answer = await send("pre-tool-use", event);
    if (answer.decision === "ask") {
      try {
        if (await context.ui.confirm({ title: "Allow this call?", message: answer.reason })) answer = {};
      } catch {
        // There is no UI, so the user needs an id for `weave approve`.
        answer = await send("pre-tool-use", { ...event, hasUI: false });
      }
    }
    return answer.decision ? { action: "reject-and-continue", message: answer.reason } : { action: "allow" };
  });
  amp.on("tool.result", async (event) => {
    const { output = event.output, context } = await send("post-tool-use", event);
    if (output === event.output && !context) return undefined;
    const text = typeof output === "string" ? output : JSON.stringify(output ?? "");
    return { status: event.status, error: event.error, output: context ? `${text}\n\n${context}` : output };
  });
}
