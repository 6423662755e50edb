"""Makes programs of a page's blocks.

Most blocks are fragments. A harness in pages/ supplies their inputs and checks their results. It is named
PAGE.c, PAGE.cpp or PAGE.py, and a page may have more, as PAGE.WORD.c. One named PAGE.cu, or with the word
`cuda`, runs only on a GPU, and is compiled elsewhere. These comments in it, each on a line of its own, are
replaced by the page's code:

    page: HEADING       the first block under that heading; in C, less what belongs at file scope
    page: HEADING #2    the second
    page: *             what belongs at file scope, from all blocks

A C harness is compiled again with KERNELS defined, as the program PAGE_PROGRAM, if it then holds a kernel.
A page with no harness in a language has whole programs: its blocks run as they are, in order.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from manual import PAGES, Page

FOLDER = Path(__file__).with_name("pages")
LANGUAGES = {".c": "c", ".cpp": "cpp", ".cu": "cpp", ".py": "python"}
MARKER = re.compile(r"^( *)(?:/\*|#) page: (.+?)(?: #(\d+))?(?: \*/)?$", re.MULTILINE)

STRING = r'"(?:[^"\\\n]|\\.)*"'
KERNEL = re.compile(r"^IST_\w*KERNEL\(", re.MULTILINE)
GUARDS = [
    (KERNEL, "#ifdef KERNELS"),
    (re.compile(r"__global__"), "#if defined __CUDACC__ && !defined KERNELS"),
    (re.compile(r"#include|static |IST_DECLARE_PROGRAM"), "#ifndef KERNELS"),
    (re.compile(r"typedef |IST_(?!TRY|PHASE|FOR_EACH|PER_THREAD|SHARED_SPAN)"), "#if 1"),
]


def split_c(block):
    """Gives the block's definitions and its statements, with their lines on the page for the compiler."""
    definitions, statements, item, code = "", "", "", ""
    for number, line in enumerate(block.text.splitlines(keepends=True), block.line):
        item = (item or f'#line {number} "{block.path}"\n') + line
        code = (code + re.sub(rf"{STRING}|/\*.*?\*/|//.*", "", line)).strip()
        if code.count("{") == code.count("}") and (code[-1:] in ";}" or code[0] == "#"):
            guard = next((guard for start, guard in GUARDS if start.match(code)), None)
            if guard:
                definitions += f"{guard}\n{item}#endif\n"
            elif code:
                statements += item
            item, code = "", ""
    assert not code, f"{block} ends within a statement"
    return definitions, statements


def run_python(block):
    placed = "\n" * (block.line - 1) + block.text
    return f"exec(compile({placed!r}, {str(block.path)!r}, 'exec'), globals())"


@dataclass(frozen=True)
class Harness:
    page: Page
    path: Path

    @property
    def language(self):
        return LANGUAGES[self.path.suffix]

    @property
    def needs_gpu(self):
        return not {".cuda", ".cu"}.isdisjoint(self.path.suffixes)

    @property
    def blocks(self):
        return [block for block in self.page.to_run(self.language) if not block.file]

    def _find(self, marker):
        under = [block for block in self.blocks if block.heading == marker[2]]
        if self.language != "python":
            under = [block for block in under if split_c(block)[1]]
        index = int(marker[3] or 1) - 1
        assert index < len(under), f"{self.path.name}: the page has no block for '{marker[0].strip()}'"
        return under[index]

    def _code(self, marker):
        if self.language == "python":
            return marker[1] + run_python(self._find(marker))
        if marker[2] == "*":
            code = "".join(split_c(block)[0] for block in self.blocks)
        else:
            code = split_c(self._find(marker))[1]
        return f'{code}#line {marker.string.count(chr(10), 0, marker.start()) + 2} "{self.path}"'

    def source(self, device):
        """The program, in whose strings `cuda` has become the device under test."""
        if not self.path.exists():
            text = "\n".join(run_python(b) if self.language == "python" else b.text for b in self.blocks)
        else:
            text = MARKER.sub(self._code, self.path.read_text())
        if self.needs_gpu:
            return text
        return re.sub(STRING, lambda string: re.sub(r"\bcuda\b", device, string[0]), text)

    def covered(self):
        """The blocks whose statements it runs."""
        if not self.path.exists():
            return set(self.blocks)
        markers = list(MARKER.finditer(self.path.read_text()))
        found = {self._find(marker) for marker in markers if marker[2] != "*"}
        if any(marker[2] == "*" for marker in markers):
            found |= {block for block in self.blocks if not split_c(block)[1]}
        return found


def harnesses_of(page):
    found = [Harness(page, path) for path in sorted(FOLDER.glob(f"{page.name}.*"))]
    for suffix in (".c", ".cpp", ".py"):
        whole = Harness(page, FOLDER / (page.name + suffix))
        if whole.blocks and not any(harness.language == whole.language for harness in found):
            found.append(whole)
    return found


HARNESSES = [harness for page in PAGES for harness in harnesses_of(page)]
