"""A flattened source must mean to the C preprocessor what its files did."""

import random
import subprocess

import pytest

FILES = 7
FORMS = ("guard", "once", "none", "guard_and_more", "guard_with_else")


@pytest.fixture
def flatten(build):
    def run(*arguments):
        return subprocess.run(
            [build / "tests/kernel/flatten_tool", *arguments], capture_output=True, text=True
        )

    return run


def tokens(path, *options):
    return subprocess.run(
        ["cc", "-E", "-P", "-w", *options, path], capture_output=True, check=True
    ).stdout.split()


def check_means_the_same(flatten, root, *folders):
    flat = root.parent / "elsewhere" / "flat.c"
    flat.parent.mkdir(exist_ok=True)
    result = flatten(root, *folders)
    assert result.returncode == 0, result.stderr
    flat.write_text(result.stdout)
    for value in range(3):
        expected = tokens(root, f"-DCHOICE={value}", *(f"-I{folder}" for folder in folders))
        assert expected
        assert tokens(flat, f"-DCHOICE={value}") == expected


def random_body(rng, own, forms, depth=0):
    lines = []
    for _ in range(rng.randrange(1, 5)):
        # Only a file that ends its own recursion may be included from behind.
        choices = [k for k in range(FILES) if k > own or forms[k] in ("guard", "once")]
        other = f"h{rng.choice(choices or [FILES])}.h"
        kind = rng.randrange(8)
        if kind < 3:
            lines.append(
                rng.choice(['#include "{}"', " # include <{}> // why", '#/**/include "./sub/../{}"']).format(
                    other
                )
            )
        elif kind < 5 and depth < 2:
            branches = [random_body(rng, own, forms, depth + 1) for _ in range(3)]
            lines.append("#if CHOICE == 0\n{}\n#elif CHOICE == 1\n{}\n#else\n{}\n#endif".format(*branches))
        elif kind == 5:
            hidden = [
                '/*\n#include "{}"\n*/',
                '// \\\n#include "{}"',
                '"/*" \'"\' // {}',
                'a \\\n#include "{}"',
            ]
            lines.append(rng.choice(hidden).format(other))
        lines.append(f"file_{own} __LINE__")
    return "\n".join(lines)


def random_file(rng, own, forms):
    body, guard = random_body(rng, own, forms), f"#ifndef H{own}\n#define H{own}\n"
    return {
        "guard": f"/* why */\n{guard}{body}\n#endif /* H */",
        "once": f"#pragma once\n{body}\n",
        "none": body,
        "guard_and_more": f"{guard}{body}\n#endif\nmore_{own}\n",
        "guard_with_else": f"{guard}{body}\n#else\nagain_{own}\n#endif\n",
    }[forms[own]]


@pytest.mark.parametrize("case", range(12))
def test_random_includes_keep_their_tokens_and_lines(flatten, tmp_path, seed, case):
    rng = random.Random(1000 * seed + case)
    forms = [rng.choice(FORMS) for _ in range(FILES)]
    (tmp_path / "sub").mkdir()
    (tmp_path / f"h{FILES}.h").write_text("last\n")
    for own in range(FILES):
        text = rng.choice(["", "\ufeff"]) + random_file(rng, own, forms)
        (tmp_path / f"h{own}.h").write_text(text, newline=rng.choice(["\n", "\r\n"]))
    check_means_the_same(flatten, tmp_path / "h0.h", tmp_path)


def test_a_neighbour_comes_before_a_folder_and_a_macro_may_name_a_file(flatten, tmp_path):
    for folder in ("near", "far"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "x.h").write_text(folder)
    root = tmp_path / "near" / "root.c"
    root.write_text('#include "x.h"\n#include <x.h>\n#define NAME <x.h>\n#include NAME\n')
    check_means_the_same(flatten, root, tmp_path / "far")


def test_the_prelude_is_copied_about_once(flatten, tmp_path):
    root = tmp_path / "root.c"
    root.write_text("#include <isthmus/prelude.h>\n" * 2)
    flat = flatten(root).stdout
    assert flat.count("#define ISTHMUS_PRELUDE_RECORD_H") == 1
    assert "#include <isthmus" not in flat


@pytest.mark.parametrize(
    ("text", "cause"),
    [('#include "root.c"\n', "nested more than 200 deep"), ("#if 1\n" * 300, "nested more than 256")],
)
def test_endless_nesting_is_refused(flatten, tmp_path, text, cause):
    (tmp_path / "root.c").write_text(text)
    result = flatten(tmp_path / "root.c")
    assert result.returncode == 1
    assert cause in result.stderr
