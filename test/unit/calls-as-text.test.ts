import { expect, test } from "vitest";
import { z } from "zod";
import { isCallAsText } from "../../src/agent/calls-as-text.ts";
import { CITES_AN_ITEM } from "../../src/roles/router/router.ts";

const text = z.string();
const tools = {
  reply: { input: z.object({ to: text, text, details: text.optional() }) },
  bash: { input: z.object({ command: text }) },
  read: { input: z.object({ path: text }) },
  recall: { input: z.object({ id: text.optional(), query: text.optional() }) },
};
const CALL = '{"name": "reply", "arguments": {"to": "evt_abcdefghjk", "text": "Hi"}}';

test.each([
  CALL,
  `[${CALL}]`,
  `I will answer them now.\n\n\`\`\`json\n${CALL}\n\`\`\``,
  '{"name": "made_up", "arguments": {"x": 1}}',
  '{"tool_calls": [{"type": "function", "function": {"name": "bash", "arguments": "{\\"command\\": \\"ls\\"}"}}]}',
  "{'name': 'bash', 'parameters': {'command': 'ls'}}",
  '{"tool": "bash", "command": "ls"}',
  '{"reply": {"to": "evt_abcdefghjk", "text": "Hi"}}',
  '{"to": "evt_abcdefghjk", "text": "Hi"}',
  '```json\n{"command": "npm te',
  '{"query": "the release"}',
  `Sure.\n<tool_call>\n${CALL}\n</tool_call>`,
  'Let me look.\n<function_calls>\n<invoke name="bash">\n<parameter name="command">ls</parameter>\n</invoke>',
  '```xml\n<invoke name="bash"></invoke>\n```',
  '<minimax:tool_call><invoke name="bash">',
  "<function=bash>\n<parameter=command>ls</parameter>\n</function>",
  '<｜DSML｜invoke name="bash">',
  "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>bash",
  "<|tool_calls_section_begin|><|tool_call_begin|>functions.bash:0",
  '<|channel|>commentary to=functions.bash <|message|>{"command":"ls"}',
  '[TOOL_CALLS]bash[ARGS]{"command": "ls"}',
  '```tool_code\nprint(default_api.bash(command="ls"))\n```',
  'reply(to="evt_abcdefghjk", text="Hi")',
  '[bash(command="ls")]',
  'Calling it:\nbash({"command": "ls"})',
  'reply {"to":"evt_abcdefghjk","text":"Hi"}',
  "<bash>\n<command>ls</command>\n</bash>",
  '<reply to="evt_abcdefghjk">Hi</reply>',
  "Thought: I should look.\nAction: bash\nAction Input: ls",
  'I will run it.\n```\n<invoke name="bash"><parameter name="command">ls</parameter></invoke>\n```',
  'Sure, I will answer.\n```json\n{"to":"evt_1","text":"hi"}\n```',
  'Here is my reply: {"to":"evt_1","text":"hi"}',
  '{"to":"evt_1","message":"hi"}',
  '{"command":"ls","description":"list"}',
  '{"type":"function","name":"shell","parameters":{"cmd":"ls"}}',
  '{"tool":"shell","args":{"cmd":"ls"}}',
  'reply("evt_1", "hi")',
  '`reply(to="evt_1", text="hi")`',
  "<tool_call>bash\n<arg_key>command</arg_key>",
])("%j is a call", (written) => expect(isCallAsText(written, tools, [CITES_AN_ITEM])).toBe(true));

test.each([
  "It is done, and the tests pass.",
  "Qwen wraps its calls in `<tool_call>`, which the server must parse.",
  'The parser expects this:\n\n```xml\n<invoke name="x"/>\n```\n\nand fails on anything else.',
  '{"name": "shop", "version": "1.0.0", "path": "/srv/shop"}',
  'The manifest has `{"name": "bash", "version": "5.2"}`.',
  "read(path) returns bytes, and reply() returns nothing.",
  "Use a Map<string, Function> or a List<Tool>.",
  "```sh\nbash -c 'npm test'\n```",
  "The function returns Promise<ToolCall>",
  "Usage: drover run <tool-name> [args]",
  "Findings in fs.ts:\nread(path: string) returns a Buffer.",
  'The route is:\n```json\n{"name": "search", "path": "/api/search", "method": "GET"}\n```',
  "42",
])("%j is an answer", (written) => expect(isCallAsText(written, tools, [CITES_AN_ITEM])).toBe(false));
