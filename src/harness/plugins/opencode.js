import { weave } from "./bridge.js";

/**
 * @typedef {{ sessionID?: string }} Input
 * @typedef {{ type: string, id?: string, text?: string, synthetic?: boolean }} Part
 * @typedef {{ id: string, agent?: string, model?: object }} Message
 * @typedef {{ output?: string, content?: Part[] }} Result
 * @typedef {{ sessionID?: string, info?: { id: string, parentID?: string } }} Properties
 * @typedef {(request: object) => Promise<unknown>} Endpoint
 * @typedef {{ tui?: { showToast: Endpoint }, session?: { promptAsync: Endpoint } }} Client
 */

/** The `run` command has no screen for a toast, and takes no further prompt once its turn is over. */
const IS_ONE_SHOT = process.argv[2] === "run";

/** @param {{ directory: string, client?: Client }} context */
async function server({ directory, client }) {
  /** The top session of each subagent's. @type {Map<string | undefined, string>} */
  const roots = new Map();
  /** @type {Map<string | undefined, Promise<{ context?: string }>>} */
  const digests = new Map();
  /** @type {Set<string | undefined>} */
  const compacted = new Set();
  /** The message that began each turn that is under way. @type {Map<string | undefined, Message>} */
  const turns = new Map();
  /** @type {string[]} */
  let servers = [];
  /** @type {Promise<unknown>} */
  let ending = Promise.resolve();

  /** @param {Parameters<typeof weave>[0]} event @param {Input} input @param {object} rest */
  async function send(event, input, rest) {
    const rootSession = roots.get(input.sessionID);
    const answer = await weave(event, { input, ...rest, directory, rootSession, servers });
    if (answer.notice && IS_ONE_SHOT) console.error(answer.notice);
    else if (answer.notice) {
      client?.tui?.showToast({ body: { message: answer.notice, variant: "warning" } }).catch(() => {});
    }
    return answer;
  }

  /** The end of a turn takes no reply, so the reason to go on is sent as the next prompt. @param {string} [sessionID] */
  async function endTurn(sessionID) {
    const turn = turns.get(sessionID);
    if (!turn) return;
    turns.delete(sessionID);
    const { goOn } = await send("stop", { sessionID }, { stop_hook_active: IS_ONE_SHOT });
    // The user may have gone on by themselves while the checks ran.
    if (!goOn || turns.has(sessionID)) return;
    const body = { agent: turn.agent, model: turn.model, parts: [{ type: "text", text: goOn }] };
    await client?.session?.promptAsync({ path: { id: sessionID }, body });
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
      if (event.type === "session.compacted") {
        digests.delete(sessionID);
        compacted.add(sessionID);
      }
      // A turn that failed, or that the user broke off, is not taken up again.
      if (event.type === "session.error") turns.delete(sessionID);
      // Other events must not wait for the checks.
      if (event.type === "session.idle") ending = Promise.allSettled([ending, endTurn(sessionID)]);
    },
    async dispose() {
      if (IS_ONE_SHOT) await ending;
    },
    /** @param {Input} input */
    async "experimental.session.compacting"({ sessionID }) {
      await send("pre-compact", { sessionID }, {});
    },
    /** @param {Input} input @param {{ system: string[] }} output */
    async "experimental.chat.system.transform"({ sessionID }, output) {
      if (!sessionID) return;
      const source = compacted.delete(sessionID) ? "compact" : "startup";
      const digest = digests.get(sessionID) ?? send("session-start", { sessionID }, { source });
      digests.set(sessionID, digest);
      const { context } = await digest;
      if (context) output.system.push(context);
    },
    /** @param {Input} input @param {{ message: Message, parts: Part[] }} output */
    async "chat.message"({ sessionID }, { message, parts }) {
      turns.set(sessionID, message);
      const typed = parts.filter((part) => !part.synthetic).map((part) => part.text ?? part.type);
      const { context } = await send("prompt-submit", { sessionID }, { prompt: typed.join("\n") });
      const last = parts.at(-1);
      if (!context || !last) return;
      // Parts are stored under their ids, and in that order.
      const place = { id: `${last.id}w`, sessionID, messageID: message.id };
      parts.push({ ...place, type: "text", text: context, synthetic: true });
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
