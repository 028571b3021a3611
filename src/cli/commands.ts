// Every command, with its help. One that needs much of Drover loads it only when it is run.

import { Command, Option } from "commander";
import { count, forTerminal, jsonForTerminal } from "../core/text.ts";
import { TRIAL_CAP } from "../core/trial.ts";
import { VERSION } from "../core/version.ts";
import { Client } from "./common/client.ts";
import { forOutput } from "./common/markdown.ts";
import { type Report, said } from "./common/report.ts";
import { hosts } from "./hosts.ts";
import { audit, repos, rules, show, skills, status } from "./listings.ts";
import { forget, memories, search } from "./memory.ts";
import { merge } from "./merge.ts";
import { checkout, download } from "./results.ts";
import { revert } from "./revert.ts";
import { send } from "./send.ts";
import { link, people, why } from "./team.ts";
import { watchdog } from "./watchdog.ts";

const client = new Client(process.env);
const { api } = client;
const print = (text: string): void => console.log(forTerminal(text));
const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const drover = new Command("drover")
  .description("One conversation, many sandboxed Workers. Begin with `drover init`.")
  .version(VERSION)
  .showHelpAfterError("Add --help to see the command's arguments and options.");

/** Adds a command whose action gives a report, which is printed as text or, with --json, as JSON. */
// biome-ignore lint/suspicious/noExplicitAny: Commander's arguments have no types.
function reporting(usage: string, description: string, action: (...args: any[]) => Promise<Report>): Command {
  const command = drover.command(usage).description(description).option("--json", "print it as JSON");
  return command.action(async (...args) => {
    const { data, text, isMarkdown, isBad } = await action(...args);
    if (command.opts().json) print(jsonForTerminal(data, 2));
    else if (isMarkdown) console.log(await forOutput(text));
    else print(text);
    if (isBad) process.exitCode = 1;
  });
}

drover.commandsGroup("Run it:");

drover
  .command("init")
  .description("set up and test a model, a repository and channels; with flags, no questions are asked")
  .option("--model <name>", "such as anthropic or deepseek/deepseek-v4-pro; its key comes from the environment")
  .option("--model-url <url>", "an OpenAI-compatible server; its key, if any, comes from DROVER_MODEL_KEY")
  .option("--repo <location>", "a git repository: its path or clone URL")
  .option("--setup <command>", "the command that prepares each Worker's clone; by default, Drover detects it")
  .option("--check <command>", "the command that every change must pass; by default, Drover detects it")
  .option("--channel <name[=url]>", "such as slack; its tokens come from the environment; may be repeated", collect)
  .action(async (flags) => (await import("./setup/init.ts")).init(flags));

drover
  .command("start")
  .description("run the server in the foreground")
  .option("--repo <location>", "a git repository to work on: its path or clone URL")
  .option("--setup <command>", "the command that prepares each Worker's clone, such as 'npm ci'")
  .option("--check <command>", "the command that every change must pass, such as 'npm test'")
  .action(async (flags) => (await import("./start.ts")).start(flags));

const service = drover.command("service").description("keep the server running, with systemd or launchd");
service
  .command("install")
  .description("install and start the service for this user; this shell's keys go into secrets.env in Drover's home")
  .option("--print", "only print the service's unit file")
  .action(async (flags) => print(await (await import("./setup/service.ts")).install(client, flags)));
service
  .command("uninstall")
  .description("stop the service and remove its unit file")
  .action(async () => print(await (await import("./setup/service.ts")).uninstall()));

reporting("doctor", "test everything that Drover needs, and say how to fix what fails", async (flags) => {
  if (flags.trialProcess) return (await import("./trial/process.ts")).serveTrial();
  if (flags.trial) return (await import("./trial/command.ts")).trial(client, flags);
  return (await import("./setup/doctor.ts")).doctor(client);
})
  .option("--trial", `instead, run one tiny task with your model and the sandbox; spending stops at $${TRIAL_CAP.usd}`)
  .addOption(new Option("--trial-process").hideHelp());

drover
  .command("daemon")
  .description("run Workers' commands on this device; the device's token comes from DROVER_DAEMON_TOKEN")
  .requiredOption("--server <url>", "Drover's address; give it again for each further node", collect)
  .requiredOption("--name <name>", "the name under which this device was paired")
  .option("--repo <path>", "a repository that Workers may use; may be given several times", collect)
  .action(async (flags) => {
    // It waits on other programs nearly all the time, so it trades its own speed for memory.
    (await import("node:v8")).setFlagsFromString(
      "--optimize-for-size --semi-space-growth-factor=1 --max-optimized-bytecode-size=0 --no-maglev --no-sparkplug",
    );
    await (await import("./daemon.ts")).daemon(flags);
  });

reporting("backup <file>", "save all data in one file, whether or not the server is running", async (file) =>
  (await import("./backups.ts")).backUp(client, file),
);

reporting(
  "restore <file>",
  "restore a backup into an empty home, with the embedded database or Postgres",
  async (file) => (await import("./backups.ts")).restoreFrom(file),
);

drover
  .command("schema")
  .description("print the JSON Schema of config.yaml")
  .action(async () => print(JSON.stringify((await import("../core/config-file.ts")).configJsonSchema(), null, 2)));

drover.commandsGroup("Work with it:");

reporting("open", "print a link that signs a person in to the console, once", async (person) => {
  const data = await api("POST /sign-in-links", { body: { person } });
  return { data, text: data.url };
}).argument("[person]", "a member's name from config.yaml; by default, the owner");

drover
  .command("chat")
  .description("talk to Drover in this terminal")
  .action(async () => (await import("./chat/chat.ts")).chat(client));

drover
  .command("send")
  .description("send one message")
  .argument("<text...>", "the message, or - to read it from standard input")
  .option("--go", "approve in advance (go) the tasks that the message starts")
  .option("--wait", "print the replies, and return when the message's tasks have ended or need you")
  .option("--json", "print the message's id as JSON, or with --wait a line of JSON for each notice")
  .action((words, flags) => send(client, words, flags));

reporting("status", "show open work, unmerged changes, decisions and today's spending", (work) =>
  status(client, work),
).argument("[work]", "the number or id of one task; a plan is shown with all its tasks");

reporting(
  "merge",
  "merge changes and wait for the outcome; the exit code is 1 unless all of them are merged",
  (words) => merge(client, words),
).argument("<selection...>", 'such as "3 5-9", "all" or "all except 7"');

reporting("revert", "make and check a change that undoes a merged change; `drover merge` then merges it", (work) =>
  revert(client, work),
).argument("<work>", "the task's number or id");

reporting("stop", "stop one task, or all tasks; the server keeps running", async (work) =>
  said(await (work ? api("POST /work/:id/stop", { params: { id: work } }) : api("POST /stop"))),
).argument("[work]", "the task's number or id");

reporting("show", "print anything by its id, in full", (id) => show(client, id)).argument(
  "<id>",
  "such as wrk_… for a task's brief, result and diff, or just the task's number",
);

drover
  .command("checkout")
  .description("check out a task's result into a folder, so that you can try or edit it before you approve it")
  .argument("<work>", "the task's number or id")
  .argument("[folder]", "a new folder; by default, one in Drover's home")
  .action((work, folder) => checkout(client, work, folder));

drover
  .command("download")
  .description("save the files made by a task that has no repository")
  .argument("<work>", "the task's number or id")
  .argument("[folder]", "by default, drover-WORK here")
  .action((work, folder) => download(client, work, folder));

reporting("search [words...]", "search everything that you may see", (words, flags) => search(client, words, flags))
  .option("--person <name>", "only what this person said or ordered")
  .option("--since <day>", "such as 2027-03-01")
  .option("--before <day>")
  .option("--kind <kind>", "such as message, work or memory")
  .option("--limit <count>", "by default 10");

reporting("ingest <file>", "hand an .eml or .ics file to the running server", async (file, flags) =>
  (await import("./accounts.ts")).ingest(client, file, flags),
).option("--dry-run", "only show how Drover reads the file; this needs no server");

drover
  .command("mcp")
  .description("serve MCP on standard input and output, for an editor or another agent")
  .action(async () => {
    const [{ serveStdio }, { mcpServerOn }] = await Promise.all([
      import("@modelcontextprotocol/server/stdio"),
      import("../server/mcp.ts"),
    ]);
    serveStdio(() => mcpServerOn(api));
  });

drover.commandsGroup("People and places:");

reporting("people", "list the owner and the members, with their accounts", (flags) => people(client, flags)).option(
  "--unlink <account>",
  "first unlink this account, such as slack:U0123",
);

reporting("link", "print a code that links a chat, GitHub or Gitea account to a person", (person) =>
  link(client, person),
).argument("[person]", "a member's name from config.yaml; by default, the owner");

drover
  .command("sign-in")
  .description("give Drover access to a mailbox, a calendar or a tool server with OAuth2")
  .argument("<name>", "its name under `accounts` or `mcpServers` in config.yaml")
  .action(async (name) => (await import("./sign-in.ts")).signIn(name, print));

reporting(
  "import",
  "read a room's earlier messages, as context; Drover does not act on them",
  async (channel, room, { limit }) => {
    const data = await api("POST /imports", { body: { channel, room, limit } });
    return { data, text: `Read ${count(data.messages, "message")}.` };
  },
)
  .argument("<channel>", "such as slack")
  .argument("<room>", "the room's id, or owner/name on GitHub or Gitea")
  .option("--limit <count>", "how many of the latest messages to read; by default 1000");

reporting("repos", "list the repositories, with their current settings", (flags) => repos(client, flags)).option(
  "--forget <name>",
  "first forget this repository's detected settings and permissions; if it was added in a conversation, remove it too",
);

reporting("hosts", "list the nodes and the devices", (flags) => hosts(client, flags))
  .option("--pair <name>", "make a device's token, and print the command that starts its daemon")
  .option("--person <name>", "with --pair: the person whose tasks the device runs; by default, the owner")
  .option("--remove <name>", "revoke a device, or declare an unreachable node lost");

drover.commandsGroup("What it knows and does:");

reporting("rules", "list the standing rules", (flags) => rules(client, flags)).option(
  "--remove <id>",
  "first remove this rule",
);

reporting("skills", "list the skills", (flags) => skills(client, flags)).option(
  "--remove <name>",
  "first remove a skill that Drover has saved",
);

reporting("timers", "list the timers", async (flags) => (await import("./accounts.ts")).timers(client, flags)).option(
  "--cancel <id>",
  "cancel this timer",
);

reporting("memories", "list what Drover remembers; --json also lists the memories that were replaced", () =>
  memories(client),
);

reporting("forget", "permanently erase a message, a memory or a person", (what, flags) => forget(client, what, flags))
  .argument("<what>", "an evt_ or mem_ id, a person's name, or an account such as slack:U0123")
  .option("--yes", "confirm that you want to erase a person");

reporting("why", "show what Drover did with each message, and why", (words, flags) => why(client, words, flags))
  .argument("[message...]", "a message's id, its link, or words from it; by default, the latest")
  .option("--only <verdict>", "such as candidate or ignore")
  .option("--limit <count>", "how many to show")
  .option("--is <verdict>", "change the verdict to request, candidate or ignore");

reporting("watchdog", "ask the Watchdog, or list its incidents and changes", (words, flags) =>
  watchdog(client, words, flags),
)
  .argument("[question...]", 'such as "why was yesterday slow?"')
  .option("--revert <id>", "undo a change that the Watchdog made");

reporting("audit", "list approvals, overrides and actions outside Drover", (flags) => audit(client, flags))
  .option("--limit <count>", "by default 50")
  .option("--before <position>", "only the entries before the one with this number");
