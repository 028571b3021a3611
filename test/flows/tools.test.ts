import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { shareDrover } from "../support/fixtures.ts";
import { startLoopback } from "../support/loopback.ts";
import { bash, call, done, report, together, write } from "../support/scripted-model.ts";

const DOT = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

let drover;
let docs;
const visited = [];
const files = {
  "windows.txt": "\uFEFFone\r\ntwo\r\nthree",
  "long.txt": Array.from({ length: 5000 }, (_, index) => `line ${index + 1}\n`).join(""),
  "latin.txt": Buffer.from("Hello, señor Müller, schöne Grüße\n", "latin1"),
  "dot.png": Buffer.from(DOT, "base64"),
  "tall.png": Buffer.from(DOT, "base64").fill(0x23, 22, 23),
  "package.json": '{"scripts":{"build":"tsc"}}',
  "picture.bin": Buffer.from([137, 80, 0, 1, 2]),
};
shareDrover({ files }, async (shared) => {
  drover = shared;
  docs = await startLoopback(({ url }) => {
    const { pathname, searchParams } = new URL(url);
    if (searchParams.has("q")) return new Response(`Nothing about ${searchParams.get("q")}`);
    visited.push(pathname);
    return url.endsWith("/away") ? Response.redirect(`${docs.origin}/forum`) : new Response("How to use it");
  });
  drover.configure({ web: { sources: `${docs.origin}/docs` } });
});
afterAll(() => docs.close());

/** Runs the steps in a new Worker, and resolves to their results and a way to read its files. */
async function run(...steps) {
  const title = `Tools ${crypto.randomUUID()}`;
  const work = await drover.reaches(await drover.ask(title, [...steps, report("answer")], { verb: "think" }), "done");
  return Object.assign(drover.model.resultsOf(title), {
    work,
    file: (name) => readFileSync(join(drover.workspaceOf(work), name), "utf8"),
  });
}

test("edits and rewrites keep a file's line endings, and touch nothing else", async () => {
  const results = await run(
    call("edit", { path: "windows.txt", old: "one\ntwo", new: "1\n$&\n2" }),
    bash("cp windows.txt edited.txt"),
    write("windows.txt", "a\nb\n"),
  );
  expect(results.file("edited.txt")).toBe("\uFEFF1\r\n$&\r\n2\r\nthree");
  expect(results.file("windows.txt")).toBe("\uFEFFa\r\nb\r\n");
});

test("what would damage a file is refused, with the cause", async () => {
  const attempts = [
    [call("write", { path: "windows.txt", content: "more", append: true }), "no argument `append`"],
    [call("edit", { path: "latin.txt", old: "Hello", new: "Grüße" }), /not UTF-8 \(it looks like/],
    [write("latin.txt", "Grüße"), "not UTF-8"],
    [write("picture.bin"), "binary file"],
    [call("read", { path: "long.txt", limit: 10 }), "10→line 10"],
    [write("long.txt", "line 1\n"), "would lose 4,990 lines"],
    [write("copy.txt", "line 1\n[Lines 1-1 of 5000. Read on with offset 2.]"), "notes from `read`"],
    [write("$OUT/a.txt"), "are expanded"],
    [together(write("~/.toolrc"), write("$TMPDIR/probe.py")), "Wrote"],
  ];
  const results = await run(
    ...attempts.map(([step]) => step),
    bash("git status --short; cat ~/.toolrc $TMPDIR/probe.py"),
  );
  for (const [index, [, said]] of attempts.entries()) expect(results[index]).toMatch(said);
  expect(results.at(-1)).toBe("new\nnew\n[Exit code 0.]");
});

test("after a call has failed, the rest of its answer only looks", async () => {
  const results = await run(
    together(bash("false"), call("read", { path: "windows.txt" }), write("after.txt")),
    bash("ls after.txt"),
  );
  expect(results.slice(1)).toEqual([
    "1→one\n2→two\n3→three",
    expect.stringContaining("Skipped"),
    expect.stringContaining("No such file"),
  ]);
});

test("an edit that is not exact or not unique changes nothing, and says why", async () => {
  const edit = (path, old) => call("edit", { path, old, new: "x" });
  const results = await run(edit("long.txt", "line 12"), edit("long.txt", "Line 12\n"), edit("missing.txt", "x"));
  expect([...results]).toEqual([
    expect.stringContaining("111 times, at line 12, 120, 121"),
    expect.stringMatching(/not in the file.*nearest is:\n12→line 12$/s),
    expect.stringContaining("no file at missing.txt"),
  ]);
  expect(results.file("long.txt")).toBe(files["long.txt"]);
});

test("a path is only ever a path", async () => {
  const path = "-n $(touch pwned) 'a b'/ü.txt";
  const [, read, listing] = await run(write(path, "safe\n"), call("read", { path }), bash("ls pwned"));
  expect(read).toBe("1→safe");
  expect(listing).toContain("No such file");
});

test("a long file comes a page at a time, and a binary one not at all", async () => {
  const [first, chosen, binary] = await run(
    call("read", { path: "long.txt" }),
    call("read", { path: "long.txt", offset: 4999 }),
    call("read", { path: "picture.bin" }),
  );
  const [, last] = /line (\d+)\n\[Lines 1-\1 of 5000\. Read on with offset/.exec(first);
  expect(first).toContain(`offset ${Number(last) + 1}.`);
  expect(Number(last)).toBeGreaterThan(3000);
  expect(first).not.toContain("left out");
  expect(chosen).toBe("4999→line 4999\n5000→line 5000");
  expect(binary).toContain("is a binary file of 5 bytes");
});

test("long output shows both its ends, and the way that it gives leads to the rest", async () => {
  const followHint = ({ news }) => {
    const [, id, offset] = /recall (\w+) with offset (\d+)/.exec(news);
    return call("recall", { id, offset: Number(offset) });
  };
  const [shown, rest] = await run(bash("cat long.txt"), followHint);
  expect(shown.length).toBeLessThan(12_500);
  expect(shown).toMatch(/^line 1\n.*line 5000\n\[Exit code 0\.\]$/s);
  expect(shown).not.toContain("line 1000\n");
  expect(rest).toContain("line 1000\n");
});

test("endless and binary output get a clear answer, and the sandbox goes on", async () => {
  const [endless, binary, odd, after] = await run(
    bash("yes"),
    bash("head -c 100000 /dev/urandom"),
    bash(String.raw`printf 'caf\351 has a \0 and \033[31mcolour\033[0m'`),
    bash("echo still here"),
  );
  expect(endless).toMatch(/^Error: y\n.*Killed: it printed over 32 MB/s);
  expect(binary).toContain("100,000 bytes of binary output, not shown");
  expect(odd).toBe("caf\uFFFD has a  and colour\n[Exit code 0.]");
  expect(after).toContain("still here");
});

test("a command that times out, is killed or fails is never a success", async () => {
  const results = await run(
    bash("trap 'exit 0' TERM; echo begun; sleep 91 & wait", { timeout: 2 }),
    bash("kill -9 $$"),
    bash("echo why > /dev/stderr; exit 3"),
  );
  expect([...results]).toEqual([
    "Error: begun\n[Killed: it timed out after 2 s.]",
    "Error: [Killed by SIGKILL.]",
    "Error: why\n[Exit code 3.]",
  ]);
  await drover.stopsRunning("sleep 91");
});

test("a command that waits for input, or leaves a server behind, returns; the server answers the next command", async () => {
  const server = `node -e 'require("http").createServer((q, r) => r.end("served")).listen(8123)' &`;
  const [input, , answer] = await run(
    bash("cat; read x || echo no input"),
    bash(server),
    bash("curl -s --retry 20 --retry-connrefused --retry-delay 1 http://127.0.0.1:8123"),
  );
  expect(input).toContain("no input");
  expect(answer).toContain("served");
});

test("a command that kills its own sandbox fails, and the next one gets a new sandbox", async () => {
  const [killed, next] = await run(bash("kill -9 $PPID; sleep 5"), bash("echo again"));
  expect(killed).toMatch(/^Error: .*Killed by the end of its sandbox/s);
  expect(next).toContain("again");
});

test("an edit keeps a script executable, and a link a link", async () => {
  const results = await run(
    bash("echo 'echo old' > run; chmod +x run; ln -s run link"),
    call("edit", { path: "link", old: "old", new: "new" }),
    bash("./run; readlink link; git status --short"),
  );
  expect(results[2]).toBe("new\nrun\n?? link\n?? run\n[Exit code 0.]");
});

test("a Worker starts out knowing the project, and is shown an image that it reads", async () => {
  const results = await run(together(call("read", { path: "dot.png" }), call("read", { path: "tall.png" })));
  expect(results.slice(0, 2)).toEqual([
    expect.stringContaining("1 × 1"),
    expect.stringContaining("smaller or cropped"),
  ]);
  const [first, second] = drover.model.requestsOf(results.work.title);
  for (const known of [/\.\/: dot\.png latin\.txt/, /\d{4}-\d\d-\d\d Add files/, /node: v\d/, "scripts: build"])
    expect(first.text).toMatch(known);
  expect(JSON.stringify(second.chat.messages.at(-1))).toContain(`data:image/png;base64,${DOT}`);
});

test("what a Worker shows or names reaches its person with the offer, and is in no commit", async () => {
  const show = (caption) => call("show", { path: "$TMPDIR/page.png", caption });
  const work = await drover.ask("Restyle", [
    together(bash("cp dot.png $TMPDIR/page.png; echo 1 > ~/sizes.csv"), show("Before"), show("After"), show("After")),
    together(write("style.css"), done({ files: ["~/sizes.csv"] })),
  ]);
  await drover.reaches(work, "go");
  expect((await drover.decisionOn(work)).text).toContain("page.png (Before)");
  const files = await drover.get(`/work/${work.id}/files`);
  expect(files.toSorted((a, b) => (a.path < b.path ? -1 : 1))).toMatchObject([
    { path: "page-2.png", caption: "After", isImage: true },
    { path: "page.png", caption: "Before", isImage: true },
    { path: "sizes.csv", bytes: 2, isImage: false },
  ]);
  expect((await drover.get(`/work/${work.id}/diff`)).files).toEqual(["style.css"]);
});

test("the owner's sources can be read by any address, taint nothing, and lead nowhere else", async () => {
  const paths = ["/docs/api", "/docs/away", "/docs/../forum", "/docs/..%2Fforum", "/docs-old", "/docs/api"];
  const results = await run(together(...paths.map((path) => call("fetch", { url: docs.origin + path }))));
  expect(results.slice(0, 6)).toEqual([
    "How to use it",
    expect.stringContaining("leads out"),
    ...Array(3).fill(expect.stringContaining("has shown you")),
    // Tainted work would be refused this.
    "How to use it",
  ]);

  const outside = `${docs.origin}/forum/secret`;
  const echoed = await run(
    call("fetch", { url: `${docs.origin}/docs/?q=${outside}` }),
    call("fetch", { url: outside }),
  );
  expect(echoed.slice(0, 2)).toEqual([`Nothing about ${outside}`, expect.stringContaining("has shown you")]);
  expect(visited).toEqual(["/docs/api", "/docs/away", "/docs/api"]);
});

test("a brief lists the files that came with its request", async () => {
  const { body } = await drover.api("POST", "/attachments?name=crash.log", "It broke");
  drover.model.script("Read the log", [report("answer")]);
  await drover.say("think: Read the log", { attachments: [body.id] });
  await drover.reaches(await drover.workTitled("Read the log"), "done");
  expect(drover.model.requestsOf("Read the log")[0].text).toContain(`- ${body.id}: crash.log, 8 bytes`);
});
