"""The script that resolves gridplan beside trainers, against a stand-in for uv."""

import pytest

from benchmarks import resolving

ALONE = {"trl": "1.0", "vllm": "0.35", "mcp": "2.1"}


@pytest.mark.parametrize(
    ("beside", "passes", "ending"),
    [
        (ALONE | {"scipy": "1.15"}, True, "| 1.0 | 3 | 1 | none |"),
        (ALONE | {"vllm": "0.32"}, False, "| 0 | vllm 0.35 to 0.32 |"),
        ({"trl": "1.0", "vllm": "0.35"}, False, "| 0 | mcp 2.1 to none |"),
    ],
)
def test_any_package_that_moves_fails_the_check(beside, passes, ending, monkeypatch, capsys):
    monkeypatch.setattr(resolving, "resolve", lambda needs, _: beside if "." in needs else ALONE)
    assert resolving.check("trl[vllm]", ".", []) == passes
    assert capsys.readouterr().out.endswith(ending + "\n")
