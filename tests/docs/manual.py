"""Reads the manual: its pages, their headings, their prose and their fenced blocks.

A comment on the line above a block changes what the tests do with it:

    <!-- not run: REASON -->    nothing, for that reason
    <!-- file: NAME -->         the block is that whole file, beside the page's program
"""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]

# `output` is what the page's program prints, and `text` is no code: a synopsis, or a run that cannot repeat.
LANGUAGES = {"c", "cpp", "cmake", "python", "json", "sh", "console", "output", "text"}

FENCE = re.compile(r"(?:^<!-- ([^:\n]*): (.*) -->\n)?^```(.*)\n((?:.*\n)*?)```$", re.MULTILINE)
HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    path: Path
    line: int
    heading: str
    language: str
    text: str
    file: str | None
    excuse: str | None

    def __str__(self):
        return f"{self.path.relative_to(ROOT)}:{self.line}"


class Page:
    def __init__(self, path):
        self.path, self.name, self.text = path, path.stem, path.read_text()
        self.prose = FENCE.sub(lambda fence: re.sub(r".", " ", fence[0]), self.text)
        self.blocks = [self._block(fence) for fence in FENCE.finditer(self.text)]

    def _block(self, fence):
        line = self.text.count("\n", 0, fence.start(4)) + 1
        heading = HEADING.findall(self.prose, 0, fence.start())[-1]
        note = {fence[1]: fence[2]}
        return Block(self.path, line, heading, fence[3], fence[4], note.get("file"), note.get("not run"))

    def to_run(self, *languages):
        return [block for block in self.blocks if block.language in languages and not block.excuse]

    def anchors(self):
        """As GitHub makes them: a repeated one gets a number."""
        found = []
        for heading in HEADING.findall(self.prose):
            found.append(re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-"))
        return {
            name + (f"-{found[:i].count(name)}" if name in found[:i] else "") for i, name in enumerate(found)
        }

    def links(self):
        """Pairs of a file and an anchor, which may be empty. Links to other sites are left out."""
        targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", self.prose))
        parts = [target.partition("#") for target in targets if "://" not in target]
        return [
            ((self.path.parent / file).resolve() if file else self.path, anchor) for file, _, anchor in parts
        ]


@cache
def read(path):
    return Page(path)


README = read(ROOT / "README.md")
PAGES = [*map(read, sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]))]

# A trace samples reserved bytes by the clock, and each sample is an event.
VARYING = re.compile(
    r"[\d.]+ m?s\b|0x[0-9a-f]{9,}|process \d+|(time|thread|stream)=[\d.]+|\d+ events|[\d.]+ .iB reserved"
)


def pattern_of(shown):
    """Matches output as a page shows it. `...` is any text; times, addresses and line breaks may differ."""
    pieces = re.split(r"\.\.\.", shown)
    return r".*".join(re.escape(steady(piece)) for piece in pieces)


def steady(output):
    return " ".join(VARYING.sub("?", output).split())
