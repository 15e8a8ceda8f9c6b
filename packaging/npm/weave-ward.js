#!/usr/bin/env node
// Starts the binary of this platform's package. `weave init` gives hooks that binary, not this file.
"use strict";

const { spawn } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const tty = require("node:tty");

/** @type {{ name: string, version: string, optionalDependencies: Record<string, string> }} */
const manifest = JSON.parse(fs.readFileSync(require.resolve("./package.json"), "utf8"));
const isWindows = process.platform === "win32";

/**
 * Status 2 is weave's own for such errors, and a fail-closed hook denies on it.
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  fs.writeSync(2, `error: ${message}\n`);
  process.exit(2);
}

function findBinary() {
  const platform = `${process.platform}-${process.arch}`;
  const wanted = `${manifest.name}-${platform}`;
  const known = Object.keys(manifest.optionalDependencies);
  if (!known.includes(wanted)) {
    const platforms = known.map((name) => name.slice(manifest.name.length + 1)).join(", ");
    fail(`weave has no binary for ${platform}, only for ${platforms}.\n  Build it from source with Cargo.`);
  }
  try {
    return require.resolve(`${wanted}/bin/${isWindows ? "weave.exe" : "weave"}`);
  } catch {
    fail(
      `weave's binary is in the package ${wanted}@${manifest.version}, which is not installed.\n` +
        `  It is an optional dependency: install ${manifest.name} again without --omit=optional,\n` +
        "  and not from a lockfile or node_modules that was made on another platform.",
    );
  }
}

/**
 * Stays as the binary's parent, where Node cannot replace itself.
 * @param {string} binary
 * @param {string[]} args
 */
function supervise(binary, args) {
  /** @type {NodeJS.Signals[]} */
  const fromKeys = isWindows ? ["SIGINT", "SIGBREAK"] : ["SIGINT", "SIGQUIT"];
  /** @type {NodeJS.Signals[]} */
  const others = isWindows ? [] : ["SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2"];
  // A terminal sends its own to the binary too, and a second one would count as a second press.
  const hasTerminal = isWindows || [0, 1, 2].some(tty.isatty);
  for (const signal of [...fromKeys, ...others]) {
    process.on(signal, () => {
      if (!(hasTerminal && fromKeys.includes(signal))) child.kill(signal);
    });
  }
  const child = spawn(binary, args, { stdio: "inherit" });
  child.on("error", (error) => fail(`${binary} cannot be started: ${error.message}`));
  child.on("exit", (code, signal) => {
    if (signal === null) process.exit(code);
    // The status counts if Node ignores the signal.
    process.exitCode = 128 + os.constants.signals[signal];
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  });
}

/**
 * Node aborts if `execve` fails, so a binary that may not be run is left to `supervise` to report.
 * @param {string} binary
 */
function mayRun(binary) {
  try {
    fs.accessSync(binary, fs.constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

const binary = findBinary();
const args = process.argv.slice(2);
if (process.execve && !isWindows && mayRun(binary)) {
  process.execve(binary, [binary, ...args], process.env);
} else {
  supervise(binary, args);
}
