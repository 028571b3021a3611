// Every command, with its help. One that needs much of Drover loads it only when it is run.

import { Command, Option } from "commander";
import { count, forTerminal, jsonForTerminal } from "../core/text.ts";
import { TRIAL_CAP } from "../core/trial.ts";
import { VERSION } from "../core/version.ts";
import { Client } from "./common/client.ts";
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
  .showHelpAfterError("Add --help for what it takes.");

/** Adds a command whose action gives a report, which is printed as text or, with --json, as JSON. */
// biome-ignore lint/suspicious/noExplicitAny: Commander's arguments have no types.
function reporting(usage: string, description: string, action: (...args: any[]) => Promise<Report>): Command {
  const command = drover.command(usage).description(description).option("--json", "print it as JSON");
  return command.action(async (...args) => {
    const { data, text, isBad } = await action(...args);
    print(command.opts().json ? jsonForTerminal(data, 2) : text);
    if (isBad) process.exitCode = 1;
  });
}

drover.commandsGroup("Run it:");

drover
  .command("init")
  .description("set up a model, a repository and channels, trying each; with flags, it asks nothing")
  .option("--model <name>", "such as anthropic or deepseek/deepseek-v4-pro; its key comes from the environment")
  .option("--model-url <url>", "an OpenAI-compatible server; its key, if any, comes from DROVER_MODEL_KEY")
  .option("--repo <location>", "a git repository: its path or clone URL")
  .option("--setup <command>", "prepares each Worker's clone of it; by default it is found at first use")
  .option("--check <command>", "must pass before work on it is done; likewise")
  .option("--channel <name[=url]>", "such as slack; its tokens come from the environment; may be repeated", collect)
  .action(async (flags) => (await import("./setup/init.ts")).init(flags));

drover
  .command("start")
  .description("run the server in the foreground")
  .option("--repo <location>", "a git repository to work on: its path or clone URL")
  .option("--setup <command>", "prepares each Worker's clone of it, such as 'npm ci'")
  .option("--check <command>", "must pass before work on it is done, such as 'npm test'")
  .action(async (flags) => (await import("./start.ts")).start(flags));

const service = drover.command("service").description("keep the server running, with systemd or launchd");
service
  .command("install")
  .description("install and start it, for this user; this shell's keys go into secrets.env in the home")
  .option("--print", "only print the unit")
  .action(async (flags) => print(await (await import("./setup/service.ts")).install(client, flags)));
service
  .command("uninstall")
  .description("stop it and remove the unit")
  .action(async () => print(await (await import("./setup/service.ts")).uninstall()));

reporting("doctor", "try everything that Drover needs, and say how to mend what fails", async (flags) => {
  if (flags.trialProcess) return (await import("./trial/process.ts")).serveTrial();
  if (flags.trial) return (await import("./trial/command.ts")).trial(client, flags);
  return (await import("./setup/doctor.ts")).doctor(client);
})
  .option("--trial", `instead, take one tiny task through your model and the sandbox; it stops at $${TRIAL_CAP.usd}`)
  .addOption(new Option("--trial-process").hideHelp());

drover
  .command("daemon")
  .description("lend this device as a host; its token comes from DROVER_DAEMON_TOKEN")
  .requiredOption("--server <url>", "Drover's address; give it again for each further node", collect)
  .requiredOption("--name <name>", "the name that it was paired under")
  .option("--repo <path>", "a repository to lend; may be given several times", collect)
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

reporting("restore <file>", "read a backup into an empty home, on either database", async (file) =>
  (await import("./backups.ts")).restoreFrom(file),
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
  .option("--go", "say go in advance to the work that it starts")
  .option("--wait", "print what comes of it, and return when its work has ended or needs you")
  .option("--json", "print its id as JSON, or with --wait a line of JSON for each notice")
  .action((words, flags) => send(client, words, flags));

reporting("status", "show open work, unmerged changes, decisions and today's spending", (work) =>
  status(client, work),
).argument("[work]", "the number or id of one work item; a plan is shown with all its tasks");

reporting("merge", "land changes, and wait for the outcome; it exits with 1 unless all of them land", (words) =>
  merge(client, words),
).argument("<selection...>", 'such as "3 5-9", "all" or "all except 7"');

reporting("revert", "make and check the change that undoes a merged one; `drover merge` then lands it", (work) =>
  revert(client, work),
).argument("<work>", "its number or id");

reporting("stop", "stop one work item, or all work; the server keeps running", async (work) =>
  said(await (work ? api("POST /work/:id/stop", { params: { id: work } }) : api("POST /stop"))),
).argument("[work]", "its number or id");

reporting("show", "print anything by its id, in full", (id) => show(client, id)).argument(
  "<id>",
  "such as wrk_… for a work item's brief, result and diff, or just its number",
);

drover
  .command("checkout")
  .description("get a work item's result in a folder of your own, to try or edit before the go")
  .argument("<work>", "its number or id")
  .argument("[folder]", "a new folder; by default, one in Drover's home")
  .action((work, folder) => checkout(client, work, folder));

drover
  .command("download")
  .description("save the files that work with no repository has made")
  .argument("<work>", "its number or id")
  .argument("[folder]", "by default, drover-WORK here")
  .action((work, folder) => download(client, work, folder));

reporting("search [words...]", "search everything that you may see", (words, flags) => search(client, words, flags))
  .option("--person <name>", "only what they said or ordered")
  .option("--since <day>", "such as 2027-03-01")
  .option("--before <day>")
  .option("--kind <kind>", "such as message, work or memory")
  .option("--limit <count>", "by default 10");

reporting("ingest <file>", "hand an .eml or .ics file to the running server", async (file, flags) =>
  (await import("./accounts.ts")).ingest(client, file, flags),
).option("--dry-run", "only show how it is read; this needs no server");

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
  "first unlink one, such as slack:U0123",
);

reporting("link", "print a code that links a chat or forge account to a person", (person) =>
  link(client, person),
).argument("[person]", "a member's name from config.yaml; by default, the owner");

drover
  .command("sign-in")
  .description("let Drover into a mailbox, a calendar or a tool server by OAuth2")
  .argument("<name>", "its name under `accounts` or `mcpServers` in config.yaml")
  .action(async (name) => (await import("./sign-in.ts")).signIn(name, print));

reporting(
  "import",
  "read a room's earlier messages, as context; nothing is acted on",
  async (channel, room, { limit }) => {
    const data = await api("POST /imports", { body: { channel, room, limit } });
    return { data, text: `Read ${count(data.messages, "message")}.` };
  },
)
  .argument("<channel>", "such as slack")
  .argument("<room>", "its id, or on a forge owner/name")
  .option("--limit <count>", "how many of the latest; by default 1000");

reporting("repos", "list the repositories, with the settings in force", (flags) => repos(client, flags)).option(
  "--forget <name>",
  "first drop what was found out or granted for one, and the repository too if it was added in conversation",
);

reporting("hosts", "list the nodes and the devices", (flags) => hosts(client, flags))
  .option("--pair <name>", "make a device's token, and print the command that starts its daemon")
  .option("--person <name>", "with --pair: whose work it serves; by default, the owner's")
  .option("--remove <name>", "revoke a device, or take a node that is away for lost");

drover.commandsGroup("What it knows and does:");

reporting("rules", "list the standing rules", (flags) => rules(client, flags)).option(
  "--remove <id>",
  "remove one first",
);

reporting("skills", "list the skills", (flags) => skills(client, flags)).option(
  "--remove <name>",
  "first remove one that Drover has saved",
);

reporting("timers", "list the timers", async (flags) => (await import("./accounts.ts")).timers(client, flags)).option(
  "--cancel <id>",
  "cancel one",
);

reporting("memories", "list what Drover remembers; --json also has what is superseded", () => memories(client));

reporting("forget", "erase a message, a memory or a person, for good", (what, flags) => forget(client, what, flags))
  .argument("<what>", "an evt_ or mem_ id, a person's name, or an account such as slack:U0123")
  .option("--yes", "confirm it, for a person");

reporting("why", "show what became of messages, and why", (words, flags) => why(client, words, flags))
  .argument("[message...]", "its id, its link, or words from it; by default, the latest")
  .option("--only <verdict>", "such as candidate or ignore")
  .option("--limit <count>", "how many to show")
  .option("--is <verdict>", "overrule it: request, candidate or ignore");

reporting("watchdog", "ask the Watchdog, or list its incidents and changes", (words, flags) =>
  watchdog(client, words, flags),
)
  .argument("[question...]", 'such as "why was yesterday slow?"')
  .option("--revert <id>", "undo a change that it made");

reporting("audit", "list approvals, overrides and outside effects", (flags) => audit(client, flags))
  .option("--limit <count>", "by default 50")
  .option("--before <position>", "those before the line with this number");
