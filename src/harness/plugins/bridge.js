import { spawn } from "node:child_process";

/** @type {{ program: string, agent: string, failClosed: boolean }} */
const INSTALLED = { program: "weave", agent: "generic", failClosed: false };

/**
 * @typedef {object} Answer
 * @property {"ask" | "deny"} [decision]
 * @property {string} [reason]
 * @property {boolean} [stop] End the turn as well.
 * @property {boolean} [grant] Skip the harness's own prompt.
 * @property {string} [goOn] Why the turn may not end yet.
 * @property {string} [context] Text for the model.
 * @property {string} [notice] Text for the user.
 * @property {unknown} [output] The tool's result, redacted.
 */

/** In milliseconds. Checks run at these two events, and weave ends them before this time is up. */
const LONG_WAITS = new Map([["post-tool-use", 600_000], ["stop", 1_800_000]]);

let warned = false;

/**
 * Passes one event to `weave hook`, which makes every decision. It never rejects.
 * @param {"pre-tool-use" | "post-tool-use" | "prompt-submit" | "session-start" | "stop" | "pre-compact"} event
 * @param {object} payload
 * @param {number} [timeout] In milliseconds.
 * @returns {Promise<Answer>}
 */
export async function weave(event, payload, timeout = LONG_WAITS.get(event) ?? 10_000) {
  const closed = INSTALLED.failClosed && event === "pre-tool-use";
  const args = ["hook", event, "--agent", INSTALLED.agent, ...(closed ? ["--fail-closed"] : [])];
  try {
    return JSON.parse((await run(args, JSON.stringify(payload), timeout)).trim() || "{}");
  } catch (error) {
    const problem = `WARD: ${INSTALLED.program} gave no answer (${String(error)}).`;
    if (closed) return { decision: "deny", reason: `${problem} Ask the user to run \`weave doctor\`.` };
    if (warned) return {};
    warned = true;
    return { notice: `${problem} Tool calls are not being checked.` };
  }
}

/**
 * @param {string[]} args
 * @param {string} input
 * @param {number} timeout
 * @returns {Promise<string>}
 */
function run(args, input, timeout) {
  return new Promise((resolve, reject) => {
    const child = spawn(INSTALLED.program, args, { stdio: ["pipe", "pipe", "ignore"] });
    const timer = setTimeout(() => {
      child.kill("SIGKILL");
      reject(new Error("timed out"));
    }, timeout);
    let output = "";
    child.stdout.setEncoding("utf8").on("data", (chunk) => (output += chunk));
    child.on("error", (error) => {
      clearTimeout(timer);
      reject(error);
    });
    child.on("close", (code, signal) => {
      clearTimeout(timer);
      if (code === 0) resolve(output);
      else reject(new Error(`exit ${code ?? signal}`));
    });
    // weave may answer without reading all of an oversized payload.
    child.stdin.on("error", () => {}).end(input);
  });
}
