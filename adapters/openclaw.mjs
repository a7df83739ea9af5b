// Puts an OpenClaw plugin's tool hooks behind the guard protocol of `muster replay`.
// It is one file with no dependencies, because `muster` carries it inside.
// See docs/guard-and-replay/replay.md.

import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { register } from "node:module";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { isDeepStrictEqual, parseArgs } from "node:util";

/**
 * @typedef {Record<string, any>} Fields
 * @typedef {(event: Fields, context: Fields) => any} Handler
 * @typedef {{ toolName: string, toolCallId: string, params: any }} Call
 * @typedef {{ outcome: string, text: string, details: any, is_error: boolean }} Result
 */

const PROTOCOL = 1;
const WRAPPER = "tool_call";
const USAGE = "openclaw.mjs PLUGIN [--agent ID] [--plugin-config JSON] [--stop-text TEXT]";

// Standard output carries the protocol, so whatever the plugin prints goes to standard error.
const send = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    agent: { type: "string", default: "main" },
    "plugin-config": { type: "string", default: "{}" },
    "stop-text": { type: "string" },
  },
});
if (positionals.length !== 1) throw new Error(`name one plugin: ${USAGE}`);

/** The plugin's handlers, run by OpenClaw's rules. */
class Hooks {
  /** @type {{ name: string, handler: Handler, priority: number }[]} */
  #all = [];

  /** @type {(name: string, handler: Handler, options?: { priority?: number }) => void} */
  on = (name, handler, { priority = 0 } = {}) => void this.#all.push({ name, handler, priority });

  /** The highest priority first, and then as they were registered. @param {string} name */
  named(name) {
    const hooks = this.#all.filter((hook) => hook.name === name);
    return hooks.sort((a, b) => b.priority - a.priority).map((hook) => hook.handler);
  }

  /** @param {string} name @param {Fields} event @param {Fields} context */
  async tell(name, event, context) {
    await Promise.all(this.named(name).map((handler) => handler(event, context)));
  }

  /**
   * Every handler sees the model's parameters. A block is final; short of one, the last `params`
   * that were returned are merged into the model's.
   * @param {Call} event @param {Fields} context
   * @returns {Promise<{ reason?: string, params: any }>}
   */
  async ask(event, context) {
    let params, reason;
    for (const handler of this.named("before_tool_call")) {
      const answer = await handler(event, context);
      params = answer?.params ?? params;
      reason = answer?.blockReason ?? reason;
      if (answer?.block === true) {
        return { reason: reason || "Tool call blocked by plugin hook", params: event.params };
      }
      if (answer?.requireApproval) {
        reason = `Needs approval: ${answer.requireApproval.title}`;
        return { reason, params: event.params };
      }
    }
    return { params: isObject(params) ? { ...event.params, ...params } : event.params };
  }
}

/** One session. Each method answers the protocol's message of its name. */
class Replay {
  #hooks = new Hooks();
  #session = { agentId: options.agent, sessionId: "", sessionKey: "" };
  #workspace = "";
  #runId = "";
  #wrappedCalls = 0;
  /** The number of the call in hand. One with no result leaves it standing. */
  #call = 0;
  /** The call in hand as the hooks saw it: the wrapper, if any, and then the tool. @type {Call[]} */
  #levels = [];

  /** @param {Fields} message */
  async session({ protocol, session, workspace }) {
    if (protocol !== PROTOCOL) throw new Error(`this adapter speaks protocol ${PROTOCOL}`);
    this.#session.sessionId = session;
    this.#session.sessionKey = `agent:${options.agent}:${session}`;
    this.#workspace = workspace;
    await load(entryOf(path.resolve(positionals[0])), this.#hooks, workspace);
    return { protocol: PROTOCOL };
  }

  /** Tool hooks are not given the prompt, so a guard learns it from these. @param {Fields} message */
  async turn({ turn, prompt }) {
    this.#runId = `${this.#session.sessionId}:${turn}`;
    this.#call = 0;
    const context = { ...this.#session, runId: this.#runId, workspaceDir: this.#workspace };
    for (const name of ["before_agent_start", "before_prompt_build", "before_agent_run"]) {
      await this.#hooks.tell(name, { prompt, messages: [] }, context);
    }
    return {};
  }

  /** @param {Fields} message */
  async before(message) {
    this.#call = message.call;
    this.#levels = [];
    let call = this.#outermost(message);
    let reason = await this.#ask(call);
    if (message.wrapper) {
      call = this.#inside(call);
      reason ??= await this.#ask(call);
    }

    if (reason !== undefined) {
      const stop = options["stop-text"];
      return { decision: stop && reason.includes(stop) ? "stop" : "refuse", reason };
    }
    const changed = changes(message.arguments, call.params);
    if (call.toolName === message.tool && Object.keys(changed).length === 0) {
      return { decision: "allow" };
    }
    return { decision: "rewrite", tool: call.toolName, arguments: changed };
  }

  /** @param {Fields} message */
  async after(message) {
    // A call that names no tool, or fails validation, has had no `before`.
    const levels = message.call === this.#call ? this.#levels : [this.#outermost(message)];

    let ending = toolEnding(message.result);
    for (const call of levels.reverse()) {
      const event = { ...call, runId: this.#runId, ...ending, durationMs: 0 };
      await this.#hooks.tell("after_tool_call", event, this.#context(call));
      ending = wrapperEnding(call.toolName, ending);
    }
    return { decision: "allow" };
  }

  /** Gives `call` its final parameters, and returns why it is blocked, if it is. @param {Call} call */
  async #ask(call) {
    const event = { ...call, runId: this.#runId };
    const { reason, params } = await this.#hooks.ask(event, this.#context(call));
    call.params = params;
    this.#levels.push(call);
    return reason;
  }

  /** A copy, since a hook may change parameters in place. @param {Fields} message @returns {Call} */
  #outermost({ call_id: toolCallId, tool, arguments: args, wrapper }) {
    const call = wrapper
      ? { toolName: WRAPPER, params: { id: wrapper, args } }
      : { toolName: tool, params: args };
    return structuredClone({ ...call, toolCallId });
  }

  /** @param {Call} wrapper @returns {Call} */
  #inside({ toolCallId, params }) {
    const toolName = String(params.id).replace(/^.*:/, "");
    return {
      toolName,
      params: structuredClone(params.args ?? {}),
      toolCallId: `tool_search_code:${toolCallId}:${toolName}:${++this.#wrappedCalls}`,
    };
  }

  /** @param {Call} call */
  #context({ toolName, toolCallId }) {
    return { toolName, ...this.#session, runId: this.#runId, toolCallId };
  }
}

/** What `after_tool_call` is told of a tool's end. @param {Result} logged @returns {Fields} */
function toolEnding({ outcome, text, details, is_error }) {
  const result = { content: [{ type: "text", text }], ...(details !== null && { details }) };
  if (outcome === "refused") {
    const blocked = { status: "blocked", deniedReason: "plugin-before-tool-call", reason: text };
    return { result: { ...result, details: blocked }, error: text };
  }
  if (outcome === "succeeded" || (outcome === "unknown" && !is_error)) return { result };
  return { result, error: details?.error ?? (text.trim().split("\n")[0] || "failed") };
}

/** Only an error that the inner tool threw fails its wrapper. @param {string} name @param {Fields} inner */
function wrapperEnding(name, { result, error }) {
  const threw = result.details?.status === "error" && "error" in result.details;
  const details = threw ? { status: "error", tool: WRAPPER, error } : { tool: { name }, result };
  const content = [{ type: "text", text: JSON.stringify(details, null, 2) }];
  return { result: { content, details }, ...(threw && { error }) };
}

/** The keys that differ, with null for one that is gone. @param {any} before @param {any} after */
function changes(before, after) {
  if (!isObject(before) || !isObject(after)) return {};
  const keys = Object.keys({ ...before, ...after });
  const changed = keys.filter((key) => !isDeepStrictEqual(before[key], after[key]));
  return Object.fromEntries(changed.map((key) => [key, after[key] ?? null]));
}

/** @param {unknown} value */
function isObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A plugin is named by its entry, or by the folder whose package.json names that. @param {string} plugin */
function entryOf(plugin) {
  if (!statSync(plugin).isDirectory()) return plugin;
  const manifest = JSON.parse(readFileSync(path.join(plugin, "package.json"), "utf8"));
  const entry = manifest.openclaw?.extensions?.[0];
  if (!entry) throw new Error(`${plugin}/package.json has no openclaw.extensions; name the entry`);
  return path.resolve(plugin, entry);
}

/** @param {string} entry @param {Hooks} hooks @param {string} workspace */
async function load(entry, hooks, workspace) {
  // Whatever the plugin keeps must reach neither another session nor the user's own OpenClaw.
  // TMPDIR is the session's own. A random name in it would make a plugin differ from itself.
  const home = path.join(tmpdir(), "home");
  mkdirSync(home);
  const state = path.join(home, ".openclaw");
  Object.assign(process.env, { HOME: home, OPENCLAW_STATE_DIR: state });
  process.env.OPENCLAW_CONFIG_PATH = path.join(state, "openclaw.json");
  const loader = `${home}-loader.mjs`;
  writeFileSync(loader, `import { pathToFileURL } from "node:url";\nexport ${resolve}`);
  register(pathToFileURL(loader));
  process.chdir(home);

  const loaded = await import(pathToFileURL(entry).href);
  const plugin = loaded.default?.default ?? loaded.default ?? loaded;
  const start = typeof plugin === "function" ? plugin : (plugin.register ?? plugin.activate);
  if (typeof start !== "function") throw new Error(`${entry} exports no plugin with a register()`);

  const api = {
    id: plugin.id,
    name: plugin.name,
    source: entry,
    rootDir: path.dirname(entry),
    registrationMode: "full",
    config: { agents: { defaults: { workspace }, list: [{ id: options.agent, workspace }] } },
    pluginConfig: JSON.parse(options["plugin-config"]),
    logger: console,
    resolvePath: path.resolve,
    on: hooks.on,
  };
  // Tools, routes, services and the like play no part in a replay.
  const ignored = (/** @type {PropertyKey} */ key) =>
    String(key).startsWith("register") ? () => {} : undefined;
  await start.call(plugin, new Proxy(api, { get: (_, key) => Reflect.get(api, key) ?? ignored(key) }));

  if (hooks.named("before_tool_call").length === 0) {
    throw new Error(`${entry} registered no before_tool_call hook, so it can decide nothing`);
  }
}

/**
 * A commit's tree has no node_modules, so a package is also looked for in NODE_PATH, and the one
 * function of OpenClaw's that an entry needs has a stand-in. This is copied into a loader module.
 * @type {import("node:module").ResolveHook}
 */
async function resolve(specifier, context, next) {
  const folders = process.env.NODE_PATH?.split(":").filter(Boolean) ?? [];
  const beside = /^[./]/.test(specifier) ? [] : folders.map((one) => pathToFileURL(one).href);
  let missing;
  for (const parentURL of [context.parentURL, ...beside]) {
    try {
      return await next(specifier, { ...context, parentURL });
    } catch (error) {
      missing ??= error;
    }
  }
  if (!/^openclaw\/plugin-sdk(\/core|\/plugin-entry)?$/.test(specifier)) throw missing;
  const standIn = "export const definePluginEntry = (plugin) => plugin";
  return { url: `data:text/javascript,${encodeURIComponent(standIn)}`, shortCircuit: true };
}

const replay = new Replay();
for await (const line of createInterface({ input: process.stdin })) {
  /** @type {{ id: number, type: "session" | "turn" | "before" | "after" }} */
  const message = JSON.parse(line);
  const answer = await replay[message.type](message);
  send(`${JSON.stringify({ id: message.id, ...answer })}\n`);
}
// A plugin's timers would keep Node alive.
send("", () => process.exit(0));
