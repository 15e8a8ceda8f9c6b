import { weave } from "./bridge.js";

/**
 * @typedef {{ sessionID?: string }} Input
 * @typedef {{ type: string, text?: string, synthetic?: boolean }} Part
 * @typedef {{ output?: string, content?: Part[] }} Result
 * @typedef {{ sessionID?: string, info?: { id: string, parentID?: string } }} Properties
 * @typedef {{ tui?: { showToast(toast: object): Promise<unknown> } }} Client
 */

/** @param {{ directory: string, client?: Client }} context */
async function server({ directory, client }) {
  /** The top session of each subagent's. @type {Map<string | undefined, string>} */
  const roots = new Map();
  /** @type {Map<string | undefined, Promise<{ context?: string }>>} */
  const digests = new Map();
  /** @type {string[]} */
  let servers = [];

  /** @param {Parameters<typeof weave>[0]} event @param {Input} input @param {object} rest */
  async function send(event, input, rest) {
    const rootSession = roots.get(input.sessionID);
    const answer = await weave(event, { input, ...rest, directory, rootSession, servers });
    if (answer.notice) {
      client?.tui?.showToast({ body: { message: answer.notice, variant: "warning" } }).catch(() => {});
    }
    return answer;
  }

  return {
    /** @param {{ mcp?: object }} config */
    async config(config) {
      servers = Object.keys(config.mcp ?? {}).map((name) => name.replace(/[^\w-]/g, "_"));
    },
    /** @param {{ event: { type: string, properties?: Properties } }} message */
    async event({ event }) {
      const { info, sessionID } = event.properties ?? {};
      if (event.type === "session.created" && info?.parentID) {
        roots.set(info.id, roots.get(info.parentID) ?? info.parentID);
      }
      if (event.type === "session.compacted") digests.delete(sessionID);
    },
    /** @param {Input} input @param {{ system: string[] }} output */
    async "experimental.chat.system.transform"({ sessionID }, output) {
      if (!sessionID) return;
      const digest = digests.get(sessionID) ?? send("session-start", { sessionID }, {});
      digests.set(sessionID, digest);
      const { context } = await digest;
      if (context) output.system.push(context);
    },
    /** @param {Input} input @param {{ parts: Part[] }} output */
    async "chat.message"({ sessionID }, { parts }) {
      const typed = parts.filter((part) => !part.synthetic).map((part) => part.text ?? part.type);
      await send("prompt-submit", { sessionID }, { prompt: typed.join("\n") });
    },
    /** @param {Input} input @param {object} output */
    async "tool.execute.before"(input, output) {
      const answer = await send("pre-tool-use", input, { output });
      if (answer.decision) throw new Error(answer.reason);
    },
    /** @param {Input} input @param {Result} [output] */
    async "tool.execute.after"(input, output) {
      const answer = await send("post-tool-use", input, { output });
      if (!output) return;
      Object.assign(output, answer.output);
      if (!answer.context) return;
      if (output.content) output.content.push({ type: "text", text: answer.context });
      else output.output = `${output.output ?? ""}\n\n${answer.context}`;
    },
  };
}

export default { id: "weave", server };
