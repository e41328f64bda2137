"""Text from a run stays text on the report's page. These tests need no browser."""

import base64
import hashlib
import json
from collections import defaultdict
from html.parser import HTMLParser

import pytest

from gridplan_builder._drawing.scene import Scene, Square
from gridplan_builder._drawing.svg import to_svg
from tests.support.reporting import WRONG, dev_rows, episode, printed, write_run

MARKUP = [
    "</span></pre></details><script>ran = 1</script>",
    '"><img src=x onerror="ran = 1">',
    "' onfocus='ran = 1",
    "</svg></title></style><style>body { display: none }</style><!--",
    "&lt;b&gt; &amp; <plaintext>",
    "{{ 6 * 7 }} {% raw %}",
]
SHOWN = {text: text for text in MARKUP} | {"a\x00\x1b[31m\r\u202e": "a\\x00\\x1b[31m\\r\\u202e"}


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.outline = []
        """Every tag in order, with the names of its attributes."""
        self.values, self.texts = defaultdict(list), defaultdict(list)
        self._place = None
        self.feed(source)
        self.close()

    def handle_starttag(self, tag, attributes):
        self.outline.append((tag, *(name for name, _ in attributes)))
        self._place = tag
        for name, value in attributes:
            self.values[name].append(value)

    def handle_endtag(self, tag):
        self.outline.append(f"/{tag}")
        self._place = None

    def handle_data(self, data):
        self.texts[self._place].append(data)


@pytest.fixture
def page_of(tmp_path, capsys):
    def make(*words):
        printed(capsys, *words, "--html", tmp_path / "page.html")
        return Page((tmp_path / "page.html").read_text(encoding="utf-8"))

    return make


def run_with(folder, model="m", reply="r", tier="t", task="i", prompt="p", error="e"):
    row = dev_rows()[0] | {"tier": tier, "id": task, "prompt": prompt}
    agent, errors = {"config": {"model": model}}, [{"type": "ProviderError", "message": error}]
    graded = episode(row, f"{reply} {WRONG}", 1, agent=agent)
    failed = episode(row | {"id": "~"}, "", 2, agent=agent, ok=False, errors=errors)
    return write_run(folder, [graded, failed])


@pytest.mark.parametrize("text", SHOWN)
@pytest.mark.parametrize(
    ("field", "tags"),
    [
        ("model", ["title", "h2", "dd"]),
        ("reply", ["span"]),
        ("tier", ["span", "th", "option"]),
        ("task", ["code"]),
        ("prompt", ["span"]),
        ("error", ["td", "p"]),
    ],
)
def test_hostile_text_is_shown_and_adds_no_markup(field, tags, text, page_of, tmp_path):
    plain = run_with(tmp_path / "plain")
    hostile = run_with(tmp_path / "hostile", **{field: text})
    page = page_of("report", hostile, hostile)
    assert page.outline == page_of("report", plain, plain).outline
    # A message is put on one line.
    shown = SHOWN[text].replace("\\r", " ") if field == "error" else SHOWN[text]
    for tag in tags:
        assert any(shown in each for each in page.texts[tag]), tag
    if field == "tier":
        assert set(page.values["data-tier"]) == {shown}
        assert shown in page.values["value"]


@pytest.mark.parametrize("text", MARKUP)
def test_the_name_of_a_run_stays_text(text, page_of, tmp_path):
    plain, hostile = (run_with(tmp_path / name, model=None) for name in ("plain", text))
    page = page_of("report", hostile, plain)
    assert page.outline == page_of("report", plain, plain).outline
    assert page.texts["title"] == [f"gridplan report: {hostile.name} and plain"]
    assert page.texts["dd"].count(str(hostile)) == 1 and hostile.name in page.texts["dd"]


@pytest.mark.parametrize("text", SHOWN)
def test_an_unknown_id_stays_text_in_its_note(text, page_of, tmp_path):
    records = [{"id": name, "reply": "\ud800"} for name in (dev_rows()[0]["id"], text)]
    (tmp_path / "replies.json").write_text(json.dumps(records), encoding="utf-8")
    page = page_of("grade", tmp_path / "replies.json")
    assert f"Left out 1 id that the dataset lacks: {SHOWN[text]}" in page.texts["p"]
    assert "\\ud800" in page.texts["span"]


@pytest.mark.parametrize("text", SHOWN)
def test_the_text_in_a_picture_stays_text(text):
    picture = Page(to_svg(Scene([[Square("#ffffff", text=text)]])))
    assert SHOWN[text] in picture.texts["text"]


def test_the_policy_allows_only_the_pages_own_style_and_script(page_of, tmp_path):
    page = page_of("report", run_with(tmp_path / "run"))
    style, script = (
        base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
        for [source] in (page.texts["style"], page.texts["script"])
    )
    assert page.values["http-equiv"] == ["Content-Security-Policy"]
    assert page.values["content"][0] == (
        f"default-src 'none'; img-src data:; style-src 'sha256-{style}'; "
        f"script-src 'sha256-{script}'; "
        "base-uri 'none'; form-action 'none'"
    )
