// Relays OpenCode's hooks to `mewkit` on PATH, and carries out its replies. It holds no policy, and does nothing where
// mewkit is not installed. `mewkit init` replaces this file, so put changes of your own in another plugin.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";

const REVISION = 1;
const HOOKS = ``.split(/\s+/);
/** @type {Record<string, number>} */
const SECONDS = { PostToolUse: 120, Stop: 120, SessionEnd: 3 };
const USUAL_SECONDS = 30;
/** `opencode run` shows no toast, and exits as soon as the agent stops. */
const HEADLESS = process.argv.includes("run");

/**
 * @typedef {object} Reply
 * @property {"deny"} [decision]
 * @property {string} [reason]
 * @property {false} [continue]
 * @property {string} [systemMessage]
 * @property {{ additionalContext?: string, updatedInput?: object, updatedToolOutput?: string }} [hookSpecificOutput]
 *
 * @typedef {object} Session
 * @property {string} id
 * @property {string} root The session that a person started.
 * @property {boolean} isSubagent
 * @property {string} [source] Why it starts, until mewkit has been told.
 * @property {string} [unsent] Text for the model that came with a refused prompt, and waits for the next.
 * @property {string} [command] What a person typed, where a command's template takes its place.
 * @property {{ agent: string, model: { providerID: string, modelID: string } }} [speaker]
 * @property {string} [lastText]
 * @property {boolean} [hasFinished]
 * @property {boolean} [wasSentBack]
 *
 * @typedef {{ type: string, text?: string, resource?: { text?: string } }} McpContent
 */

/** The only error that may leave the plugin: OpenCode refuses a call for any. */
class Refusal extends Error {}

/** @param {(string | undefined)[]} texts */
const joined = (...texts) => texts.filter(Boolean).join("\n\n");

/** By PATH alone, since Windows would look in the project first. */
function findProgram() {
  const name = process.platform === "win32" ? "mewkit.exe" : "mewkit";
  const directories = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  return directories.map((directory) => join(directory, name)).find(existsSync);
}

/** @type {(lane: string, event: string, payload: { cwd: string }) => Promise<Reply>} */
async function callLane(lane, event, payload) {
  const program = HOOKS.includes(`${lane}:${event}`) && findProgram();
  if (!program) return {};
  const seconds = SECONDS[event] ?? USUAL_SECONDS;
  try {
    const reply = await new Promise((resolve, reject) => {
      const input = JSON.stringify(payload);
      const child = execFile(
        program,
        [lane, event, "--host", "opencode"],
        { cwd: payload.cwd, timeout: seconds * 1000, killSignal: "SIGKILL", maxBuffer: 1 << 28, windowsHide: true },
        (error, stdout) => (error ? reject(error.killed ? `no reply in ${seconds} seconds` : error) : resolve(stdout)),
      );
      child.stdin?.on("error", () => {}).end(input);
    });
    return { ...JSON.parse(reply || "{}") };
  } catch (error) {
    if (lane !== "guard" || event !== "PreToolUse") return { systemMessage: `mewkit ${lane} failed: ${error}` };
    const cause = `mewkit: this call is refused because the guards could not check it: ${error}`;
    return { decision: "deny", reason: `${cause}\nIf every call is refused, the user should run \`mewkit doctor\`.` };
  }
}

/** @type {import("@opencode-ai/plugin").Plugin} */
export const Mewkit = async ({ client, directory, worktree }) => {
  /** @type {Map<string, Promise<Session>>} */
  const sessions = new Map();
  /** Calls that were let through and have no result yet. */
  const running = new Set();
  /** Sessions that end before their next request. An abort any sooner would lose the count of this response. */
  const halted = new Set();
  /** @type {Map<string, string | undefined>} Each failed call that is dealt with, and its new text if it has one. */
  const failures = new Map();
  /** OpenCode does not wait for an event's handler, so these do. @type {Promise<unknown>} */
  let counting = Promise.resolve();
  /** @type {Promise<unknown>} */
  let stopping = Promise.resolve();

  /** @param {string} message */
  async function tell(message) {
    if (!message) return;
    if (HEADLESS) return console.error(message);
    const duration = Math.min(5000 + 40 * message.length, 30_000);
    await client.tui.showToast({ body: { message, variant: "info", duration } });
  }

  /** @type {(id: string, created?: { parentID?: string }) => Promise<Session>} */
  async function describe(id, created) {
    try {
      const { parentID } = created ?? (await client.session.get({ path: { id }, throwOnError: true })).data;
      const root = parentID ? (await sessionOf(parentID)).root : id;
      return { id, root, isSubagent: root !== id, source: created ? "startup" : "resume" };
    } catch {
      // Its calls are still judged, but nothing in it passes for a person's word.
      sessions.delete(id);
      return { id, root: id, isSubagent: true };
    }
  }

  /** @type {typeof describe} */
  function sessionOf(id, created) {
    const session = sessions.get(id) ?? describe(id, created);
    sessions.set(id, session);
    return session;
  }

  /**
   * Calls the lanes side by side, and carries out what is the same at every event: a notice and a halt.
   * @param {string} event
   * @param {Session} session
   */
  async function relay(event, session, fields = {}, lanes = ["guard", "run"]) {
    const payload = {
      hook_event_name: event,
      opencode: { plugin: REVISION, headless: HEADLESS, worktree },
      session_id: session.root,
      agent_id: session.isSubagent ? session.id : undefined,
      cwd: directory,
      model: session.speaker?.model?.modelID,
      ...fields,
    };
    const replies = await Promise.all(lanes.map((lane) => callLane(lane, event, payload)));
    const details = replies.map((reply) => reply.hookSpecificOutput ?? {});
    const halts = replies.some((reply) => reply.continue === false);
    if (halts && event.endsWith("ToolUse")) halted.add(session.root);
    await tell(joined(...new Set(replies.map((reply) => reply.systemMessage)))).catch(() => {});
    return {
      halts,
      refusal: joined(...replies.map((reply) => reply.decision && (reply.reason || "Refused by mewkit."))),
      context: joined(...details.map((detail) => detail.additionalContext)),
      input: details.find((detail) => detail.updatedInput)?.updatedInput,
      // The guard's comes first.
      output: details.find((detail) => detail.updatedToolOutput !== undefined)?.updatedToolOutput,
    };
  }

  /** Announces a start that mewkit has not heard of, and gives the text for the model. @param {Session} session */
  async function start(session) {
    const { source, isSubagent } = session;
    session.source = undefined;
    if (!source || (isSubagent && source === "compact")) return "";
    if (isSubagent) return (await relay("SubagentStart", session, { agent_type: session.speaker?.agent })).context;
    if (!findProgram()) await tell("mewkit is not on PATH, so the guards and rules of this project are off.");
    return (await relay("SessionStart", session, { source })).context;
  }

  /** @type {(tool: string, id: string, input: unknown) => object} */
  const toolCall = (tool, id, input) => ({ tool_name: tool, tool_use_id: id, tool_input: input });

  /**
   * What the model gets for a call, unless that is `text`.
   * @type {(session: Session, fields: object, text: string, lanes?: string[]) => Promise<string | undefined>}
   */
  async function revise(session, fields, text, lanes) {
    await counting;
    const { output, refusal, context } = await relay("PostToolUse", session, fields, lanes);
    const added = joined(refusal, await start(session), context);
    return added ? joined(output ?? text, added) : output;
  }

  /** @param {Session} session */
  async function stop(session) {
    if (!session.hasFinished) return;
    session.hasFinished = false;
    await counting;
    const fields = { stop_hook_active: Boolean(session.wasSentBack), last_assistant_message: session.lastText };
    const { refusal, halts } = await relay(session.isSubagent ? "SubagentStop" : "Stop", session, fields);
    if (!refusal || halts) return;
    session.wasSentBack = true;
    await client.session.promptAsync({
      path: { id: session.id },
      body: { ...session.speaker, parts: [{ type: "text", text: refusal, synthetic: true }] },
    });
  }

  /** @type {(error: unknown) => Promise<void>} */
  async function excuse(error) {
    if (error instanceof Refusal) throw error;
    await tell(`mewkit: a fault in its OpenCode plugin: ${error}`).catch(() => {});
  }

  /** @type {import("@opencode-ai/plugin").Hooks} */
  const hooks = {
    "command.execute.before": async (input) => {
      (await sessionOf(input.sessionID)).command = `/${input.command} ${input.arguments}`.trim();
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      const session = await sessionOf(sessionID);
      const typed = parts.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : []));
      const prompt = session.command ?? (typed.length > 0 ? typed.join("\n") : undefined);
      session.command = undefined;
      session.speaker = { agent: message.agent, model: message.model };
      let text = joined(session.unsent, await start(session));
      session.unsent = undefined;
      if (prompt !== undefined && !session.isSubagent) {
        session.wasSentBack = false;
        halted.delete(session.root);
        await counting;
        const attached = parts.flatMap((part) =>
          part.type === "file" && part.url.startsWith("file:") ? [part.url] : [],
        );
        const { refusal, context } = await relay("UserPromptSubmit", session, { prompt, attached });
        if (refusal) {
          session.unsent = text;
          throw new Refusal(refusal);
        }
        text = joined(text, context);
      }
      // Parts are ordered by id.
      const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}m`;
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },

    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      await counting;
      const { refusal, input } = await relay("PreToolUse", await sessionOf(sessionID), toolCall(tool, callID, args));
      if (refusal) {
        failures.set(callID, undefined);
        throw new Refusal(refusal);
      }
      // OpenCode keeps the object that it passed.
      Object.assign(args, input);
      failures.delete(callID);
      running.add(callID);
    },

    // For a `mewkit` command in the agent's shell.
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.MEWKIT_SESSION_ID = (await sessionOf(sessionID)).root;
    },

    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      running.delete(callID);
      if (!result) return;
      const mcp = /** @type {{ content?: McpContent[] }} */ (/** @type {unknown} */ (result));
      const textOf = (/** @type {McpContent} */ item) => item.text ?? item.resource?.text;
      const isMcp = typeof result.output !== "string";
      const text = isMcp ? joined(...(mcp.content ?? []).map(textOf)) : result.output;
      const fields = { ...toolCall(tool, callID, args), tool_response: text, exit_code: result.metadata?.exit };
      const revised = await revise(await sessionOf(sessionID), fields, text);
      if (revised === undefined) return;
      if (isMcp) mcp.content = [{ type: "text", text: revised }, ...(mcp.content ?? []).filter((it) => !textOf(it))];
      else result.output = revised;
    },

    // A tool that errors has no hook of its own. OpenCode stores the error as it was, so each request changes it anew.
    "experimental.chat.messages.transform": async (_, { messages }) => {
      for (const part of messages.flatMap((message) => message.parts)) {
        if (part.type !== "tool" || part.state.status !== "error") continue;
        const { state, callID } = part;
        // Of an interrupted command, the model gets the output so far.
        const partial = state.metadata?.interrupted && state.metadata.output;
        const error = typeof partial === "string" ? partial : state.error;
        if (!failures.has(callID)) {
          // Handlers hear only of calls that they saw begin. The guards also look over an earlier run's.
          const lanes = running.delete(callID) ? undefined : ["guard"];
          const fields = { ...toolCall(part.tool, callID, state.input), error };
          failures.set(callID, await revise(await sessionOf(part.sessionID), fields, error, lanes));
        }
        const revised = failures.get(callID);
        if (revised !== undefined) part.state = { ...state, error: revised, metadata: {} };
      }
      const id = messages.at(-1)?.info.sessionID;
      if (id && halted.has((await sessionOf(id)).root)) await client.session.abort({ path: { id } });
    },

    "experimental.text.complete": async ({ sessionID }, { text }) => {
      (await sessionOf(sessionID)).lastText = text;
    },

    "experimental.session.compacting": async ({ sessionID }) => {
      await relay("PreCompact", await sessionOf(sessionID));
    },

    event: async ({ event }) => {
      if (event.type === "session.created") {
        await sessionOf(event.properties.info.id, event.properties.info);
      } else if (event.type === "message.updated" && event.properties.info.role === "assistant") {
        const { id, sessionID, modelID, tokens, finish, error, summary, time } = event.properties.info;
        if (!time.completed) return;
        const count = async (/** @type {Session} */ session) => {
          session.hasFinished = Boolean(finish) && finish !== "tool-calls" && !error && !summary;
          await relay("PostModelRequest", session, { message_id: id, model: modelID, tokens });
        };
        counting = Promise.all([counting, sessionOf(sessionID).then(count).catch(excuse)]);
      } else if (event.type === "session.compacted") {
        const session = await sessionOf(event.properties.sessionID);
        session.source = "compact";
        await relay("PostCompact", session);
      } else if (event.type === "session.idle") {
        stopping = Promise.all([stopping, sessionOf(event.properties.sessionID).then(stop).catch(excuse)]);
      }
    },

    dispose: async () => {
      await Promise.all([counting, stopping]);
      const used = (await Promise.all(sessions.values())).filter((session) => session.speaker && !session.isSubagent);
      await Promise.all(used.map((session) => relay("SessionEnd", session)));
    },
  };

  /** @type {(hook: (...args: unknown[]) => Promise<void>) => typeof hook} */
  const excusing =
    (hook) =>
    (...args) =>
      hook(...args).catch(excuse);
  return Object.fromEntries(Object.entries(hooks).map(([name, hook]) => [name, excusing(hook)]));
};
