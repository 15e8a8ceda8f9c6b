import { weave } from "./bridge.js";

/**
 * @typedef {{ thread?: { id: string }, status?: string, output?: unknown, error?: string }} AmpEvent
 * @typedef {{ confirm(dialog: { title: string, message?: string }): Promise<boolean>, notify(text: string): unknown }} Ui
 * @typedef {{ ui: Ui }} Context
 * @typedef {object} Amp
 * @property {(name: string, handler: (event: AmpEvent, context: Context) => unknown) => void} on
 * @property {{ workspaceRoot?: unknown }} [system]
 * @property {{ filePathFromURI(uri: unknown): string }} helpers
 */

/** @param {Amp} amp */
export default function (amp) {
  /** @type {Set<string | undefined>} */
  const started = new Set();

  /** @param {Parameters<typeof weave>[0]} name @param {object} event @param {Context} context */
  async function send(name, event, context) {
    const root = amp.system?.workspaceRoot;
    const answer = await weave(name, { ...event, cwd: root ? amp.helpers.filePathFromURI(root) : process.cwd() });
    try {
      if (answer.notice) await context.ui.notify(answer.notice);
    } catch {
      // Without a UI there is nobody to tell.
    }
    return answer;
  }

  // The start of a session takes no result, so the digest goes with its first prompt.
  amp.on("session.start", (event) => void started.delete(event.thread?.id));
  amp.on("agent.start", async (event, context) => {
    const isNew = !started.has(event.thread?.id);
    started.add(event.thread?.id);
    const digest = isNew ? (await send("session-start", event, context)).context : undefined;
    const texts = [digest, (await send("prompt-submit", event, context)).context].filter(Boolean);
    return texts.length ? { message: { content: texts.join("\n\n") } } : {};
  });
  amp.on("tool.call", async (event, context) => {
    let answer = await send("pre-tool-use", event, context);
    if (answer.decision === "ask") {
      try {
        if (await context.ui.confirm({ title: "Allow this call?", message: answer.reason })) answer = {};
      } catch {
        // There is no UI, so the user needs an id for `weave approve`.
        answer = await send("pre-tool-use", { ...event, hasUI: false }, context);
      }
    }
    return answer.decision ? { action: "reject-and-continue", message: answer.reason } : { action: "allow" };
  });
  amp.on("tool.result", async (event, call) => {
    const { output = event.output, context } = await send("post-tool-use", event, call);
    if (output === event.output && !context) return undefined;
    const text = typeof output === "string" ? output : JSON.stringify(output ?? "");
    return { status: event.status, error: event.error, output: context ? `${text}\n\n${context}` : output };
  });
  amp.on("agent.end", async ({ thread, status }, context) => {
    const { goOn } = await send("stop", { thread, status }, context);
    return goOn ? { action: "continue", userMessage: goOn } : undefined;
  });
}
