import json
import random
import struct

import pytest
from stored_types import NAMES, Tool


@pytest.fixture
def tool(build, tmp_path):
    return Tool(build, tmp_path)


def random_value(rng, depth):
    if depth > 0 and rng.random() < 0.7:
        items = {name: random_value(rng, depth - 1) for name in rng.sample(["", *NAMES], rng.randrange(6))}
        return rng.choice([items, list(items.values())])
    real = struct.unpack("d", rng.randbytes(8))[0]
    codes = [rng.randrange(1, rng.choice([0x80, 0xD800])), rng.randrange(0xE000, 0x110000), ord("/")]
    integers = [rng.randrange(2**64), -(2**53), 2**64 - 1, 2**53 + 1, 0]
    return rng.choice(
        [None, True, False, "".join(map(chr, codes)), real if real - real == 0 else 0.5, *integers]
    )


def test_what_python_writes_comes_back_equal(tool, seed):
    rng = random.Random(seed)
    value = [random_value(rng, 5) for _ in range(100)]
    for options in [{}, {"ensure_ascii": False, "indent": "\t"}, {"separators": (",", ":")}]:
        assert json.loads(tool.output("json", json.dumps(value, **options).encode())) == value


def test_doubles_and_escapes_keep_their_meaning(tool):
    text = rb'[-0.0, 5e-324, 1.7976931348623157E+308, 0.1, "\/\b\f\u00E9\uD83D\ude00"]' + b"\r\n"
    assert repr(json.loads(tool.output("json", text))) == repr(json.loads(text))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b"", "line 1, column 1: the JSON is cut off"),
        (b'{"a": [1,\n  2,]}', "line 2, column 5: expected a value"),
        (b'{"a": 1,}', "expected a key"),
        (b'{"a" 1}', "expected ':'"),
        (b"[01]", "expected ',' or ']'"),
        (b"1 2", "more follows"),
        (b'{"a": 1, "b": 2,\n"\\u0061": 3}', "line 2: 'a' appears twice"),
        (b'{"big": [1e999]}', "'big' must fit a float64"),
        (b'"\\u0000"', "U+0000"),
        (b'"\t"', "must be escaped"),
        *[
            (text, "expected a value")
            for text in [b"NaN", b"-", b"1.", b".5", b"+1", b"1e", b"\xef\xbb\xbf1"]
        ],
        *[
            (b'"\\%s"' % text, "escape")
            for text in [b"x", b"u12g4", b"ud800", b"udc00\\ud800", b"ud800\\u0041"]
        ],
        *[
            (b'"%s"' % text, "not UTF-8")
            for text in [b"\xe9", b"\xc0\xa2", b"\xed\xa0\x80", b"\xf4\x90\x80\x80"]
        ],
    ],
)
def test_what_is_not_strict_json_is_refused_with_its_place(tool, text, words):
    assert words in tool.refusal("json", text)


def test_depth_and_size_have_limits(tool):
    assert tool.output("json", b"[" * 64 + b"]" * 64) == b"[" * 64 + b"]" * 64
    assert "more than 64 levels" in tool.refusal("json", b"[" * 100_000)
    assert "more than 2097152 values" in tool.refusal("json", b"[" + b"[0,0,0,0,0,0,0,0]," * 2**18)
