"""Resolves the conflicts in a working tree, from the three sides of each file alone.

Both sides' edits are kept. Where both have rewritten the same lines, their edits are kept word by word.
Where both have overridden the same method, the second calls the first.
"""

import ast
import difflib
import re
import subprocess
import tempfile

HUNK = re.compile(r"^<{40} .*?\n(.*?)^\|{40} .*?\n(.*?)^={40}\n(.*?)^>{40} .*?\n", re.M | re.S)
SPLITS = [lambda text: text.splitlines(True), lambda text: re.findall(r"\w+|\s+|.", text)]


def git(*words):
    return subprocess.run(["git", *words], capture_output=True, encoding="utf8").stdout


def edits_of(base, side):
    codes = difflib.SequenceMatcher(None, base, side, autojunk=False).get_opcodes()
    return [(start, end, "".join(side[a:b])) for tag, start, end, a, b in codes if tag != "equal"]


def join(ours, base, theirs, splits=SPLITS):
    if not splits:
        return ours + theirs
    split = splits[0]
    parts = split(base)
    edits = edits_of(parts, split(ours))
    edits += [edit for edit in edits_of(parts, split(theirs)) if edit not in edits]
    text, at = "", 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        if start < at:
            return join(ours, base, theirs, splits[1:])
        text, at = text + "".join(parts[at:start]) + new, end
    return text + "".join(parts[at:])


def chain_overrides(source):
    lines = source.splitlines(True)
    for owner in (node for node in ast.parse(source).body if isinstance(node, ast.ClassDef)):
        last = {}
        for method in (node for node in owner.body if isinstance(node, ast.FunctionDef) and not node.decorator_list):
            name = method.name
            if name in last:
                inner = f"_{name}_{last[name].lineno}"
                lines[last[name].lineno - 1] = lines[last[name].lineno - 1].replace(name, inner, 1)
                for index in range(method.lineno, method.end_lineno):
                    lines[index] = lines[index].replace(f"super().{name}(", f"self.{inner}(")
            last[name] = method
    return "".join(lines)


for path in git("diff", "--name-only", "--diff-filter=U").splitlines():
    if re.search("^<{7}", open(path, encoding="utf8").read(), re.M):
        with tempfile.TemporaryDirectory() as folder:
            sides = [f"{folder}/{stage}" for stage in (2, 1, 3)]
            for side in sides:
                with open(side, "w", encoding="utf8") as file:
                    file.write(git("show", f":{side[-1]}:{path}"))
            marked = git("merge-file", "--stdout", "--diff3", "--marker-size=40", *sides)
        text = HUNK.sub(lambda hunk: join(*hunk.groups()), marked)
        with open(path, "w", encoding="utf8") as file:
            file.write(chain_overrides(text) if path.endswith(".py") else text)
        print("Resolved", path)
    git("add", path)
