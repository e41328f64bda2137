"""The report's page, in Chromium."""

import json
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from gridplan_builder import present
from gridplan_builder._drawing.scene import FAILURE, OPTIMAL, PLAN
from gridplan_cli import main
from gridplan_cli._reporting.render import gallery
from tests.support.chat_server import Reply, chat_server
from tests.support.playing import play_rows, played, replies_of
from tests.support.reporting import STORED, WRONG, dev_rows, episode, right, run_of, write_run

pytestmark = pytest.mark.slow

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
MARKUP = [
    "</span></pre></details><script>window.ran = 1</script>",
    '<answer>"><img src=x onerror="window.ran = 1"></answer>',
    "</svg></title></style><style>body { display: none }</style><!--",
    "\n&lt;b&gt; &amp; ' \" <plaintext>",
]
CONTROLS = {"a\x00b\x1b[31m\r\u202ec\ud800": "a\\x00b\\x1b[31m\\r\\u202ec\\ud800"}
LONG = "start" + "x" * 1_000_000 + "end"


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("there is no chromium on PATH")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page(offline=True, viewport={"width": 320, "height": 700})


def written(folder, *runs):
    assert main(["report", *map(str, runs), "--html", str(folder / "page.html")]) == 0
    return folder / "page.html"


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    return written(tmp_path_factory.mktemp("pair"), STORED / "v1-0.4.0", STORED / "resumed-0.4.0")


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    row, agent = (
        dev_rows()[0] | {"tier": MARKUP[1], "id": MARKUP[0]},
        {"config": {"model": MARKUP[2]}},
    )
    texts = [*MARKUP, *CONTROLS, LONG]
    episodes = [episode(row, text, n, agent=agent) for n, text in enumerate(texts)]
    error = {"type": "ProviderError", "message": MARKUP[0]}
    episodes.append(episode(row, "", "error", agent=agent, ok=False, errors=[error]))
    folder = write_run(tmp_path_factory.mktemp("hostile"), episodes)
    return written(folder, folder)


def shown(tab, field):
    value = f"it.closest('[data-{field}]').dataset.{field}"
    return tab.locator(".card:visible").evaluate_all(f"all => all.map(it => {value})")


def test_hostile_text_stays_text_and_the_page_loads_nothing(tab, hostile):
    requests, complaints = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("pageerror", lambda error: complaints.append(str(error)))
    tab.goto(hostile.as_uri())
    quoted = tab.locator("pre[aria-label=Reply]").all_text_contents()
    [long] = set(quoted) - {*MARKUP, *CONTROLS.values()}
    assert len(quoted) == len(MARKUP) + 2
    assert (
        long.startswith("start") and long.endswith("end") and "980,008 characters are left" in long
    )
    assert tab.title() == f"gridplan report: {MARKUP[2]}"
    assert [tab.locator(tag).count() for tag in ("script", "style", "img")] == [1, 1, 0]
    tab.select_option("#tier", MARKUP[1])
    assert len(shown(tab, "tier")) == len(quoted) + 1
    assert tab.evaluate("window.ran") is None
    assert (requests, complaints) == ([hostile.as_uri()], [])


def test_the_policy_stops_any_script_but_the_pages_own(tab, pair, tmp_path):
    page = pair.read_text(encoding="utf-8").replace("<main>", "<main><script>ran = 1</script>")
    (tmp_path / "page.html").write_text(page, encoding="utf-8")
    tab.goto((tmp_path / "page.html").as_uri())
    assert tab.evaluate("window.ran") is None
    assert tab.is_visible("#filters")


def test_the_gallery_filters_by_tier_verdict_and_run(tab, pair):
    tab.goto(pair.as_uri())
    everything = len(shown(tab, "tier"))
    tab.get_by_label("Tier", exact=True).select_option("trap")
    assert set(shown(tab, "tier")) == {"trap"}
    tab.select_option("#tier", "")
    tab.select_option("#verdict", "truncated")
    assert shown(tab, "verdict") == ["no_answer truncated"] * 2
    tab.select_option("#run", "B")
    assert shown(tab, "run") == ["B"]
    assert tab.inner_text("#count") == f"Showing 1 of {everything}"


def test_a_card_draws_both_plans_and_marks_the_failing_step(tab, pair):
    tab.goto(pair.as_uri())
    card = tab.locator(".card[data-verdict=illegal]").first
    for colour in (OPTIMAL, PLAN, FAILURE):
        assert card.locator(f"svg [stroke='{colour}']").count()
    assert "move" in card.locator(".detail").inner_text()


def test_the_keyboard_reaches_the_filters_and_the_replies(tab, pair):
    tab.goto(pair.as_uri())
    for key in ("Tab", "Enter", "Tab", "Tab", "Tab", "ArrowDown"):
        tab.keyboard.press(key)
    assert set(shown(tab, "verdict")) == {"solved"}
    for key in ("Tab", "Tab", "Tab", "Tab", "Enter"):
        tab.keyboard.press(key)
    assert "<answer>" in tab.locator("pre:visible").inner_text()


@pytest.mark.parametrize("name", ["pair", "hostile"])
def test_nothing_is_wider_than_a_phone(tab, name, request):
    tab.goto(request.getfixturevalue(name).as_uri())
    tab.evaluate("document.querySelectorAll('details').forEach(it => it.open = true)")
    assert tab.evaluate("document.documentElement.scrollWidth") <= 320


def test_two_runs_get_a_comparison_and_bars_as_long_as_their_figures(tab, pair):
    tab.goto(pair.as_uri())
    assert "paired on 6 tasks" in tab.inner_text("#comparison")
    row = tab.locator(".chart li", has_text="wrong plan").first
    bar, track = (row.locator(part).bounding_box()["width"] for part in (".bar", ".track"))
    assert bar / track == pytest.approx(2 / 12, abs=0.005)


def test_the_gallery_is_a_bounded_sample_that_keeps_rare_verdicts(tmp_path, monkeypatch):
    rows = dev_rows()
    pairs = [(row, f"{words}{right(row)}") for row in rows for words in ("", "So: ", "Thus: ")]
    run = run_of(tmp_path, [*pairs, (rows[5], WRONG), (rows[6], "?")])
    page = written(tmp_path, run).read_text(encoding="utf-8")
    cards = page.count("<article")
    assert len(rows) < cards < len(pairs) and f"A sample: {cards} of {len(pairs) + 2} " in page
    assert page.count('data-verdict="solved"') == cards - 2
    monkeypatch.setattr(gallery, "MAX_BYTES", 40_000)
    page = written(tmp_path, run).read_text(encoding="utf-8")
    assert page.count("<article") < 15 and page.count('data-verdict="solved"') < page.count(
        "<article"
    )


def test_a_transcript_is_stepped_through_with_its_board(tab, tmp_path):
    row = play_rows(4, 4, "fog")[0]
    chat = played(row, replies := [MARKUP[0], *replies_of(row)]).messages
    (file := tmp_path / "chat.jsonl").write_text(json.dumps({"id": row["id"], "reply": chat}))
    assert main(["grade", str(file), "--html", str(tmp_path / "page.html")]) == 0
    tab.goto((tmp_path / "page.html").as_uri())
    turn, pictures = tab.locator(".turn:visible"), set()
    for number, reply in enumerate(replies[:-1], 1):
        tab.get_by_role("slider").fill(str(number))
        assert tab.locator("output").inner_text() == f"Turn {number} of {len(replies)}"
        assert turn.locator("pre").all_text_contents() == [reply, chat[2 * number]["content"]]
        pictures.add(tab.locator(".picture").screenshot())
    assert len(pictures) == len(replies) - 1 > 2 and tab.evaluate("window.ran") is None
    for name, number in (("Previous", len(replies) - 2), ("Next", len(replies) - 1)):
        tab.get_by_role("button", name=name).click()
        assert tab.locator("output").inner_text() == f"Turn {number} of {len(replies)}"
    assert 0 < tab.locator("g.new").count() < tab.locator("g[data-turns]:not([hidden])").count()


@pytest.mark.parametrize("tier", ["fog", "game"])
def test_the_longest_episodes_are_drawn_and_say_who_the_model_is(tab, tmp_path, tier):
    row = play_rows(10, 10, tier)[0]
    (file := tmp_path / "chat.jsonl").write_text(
        json.dumps({"id": row["id"], "reply": replies_of(row)})
    )
    page = tmp_path / "page.html"
    assert main(["grade", str(file), "--html", str(page)]) == 0
    tab.goto(page.as_uri())
    assert tab.locator(".picture svg").count() == 1 and page.stat().st_size < 400_000
    assert "The model" in tab.locator(".turn:visible").inner_text()


@pytest.fixture(scope="module")
def ladders(tmp_path_factory):
    """Three runs of one model on the whole ladder, which reach levels 4, 5 and 6."""
    folder = tmp_path_factory.mktemp("ladders")
    for top in (4, 5, 6):
        replies = (
            (row, right(row) if row["difficulty"] <= top else WRONG) for row in dev_rows("ladder")
        )
        run_of(folder / f"up-to-{top}", replies, subset="ladder")
    return written(folder, *sorted(folder.iterdir()))


def test_every_disagreement_is_shown_side_by_side_in_a_small_file(browser, ladders):
    wide = browser.new_page(offline=True, viewport={"width": 1280, "height": 800})
    wide.goto(ladders.as_uri())
    wide.select_option("#runs", "disagree")
    assert Counter(shown(wide, "level")) == {"5": 120, "6": 120} and ladders.stat().st_size < 10**7
    boxes = [
        card.bounding_box() for card in wide.locator(".task:visible").first.locator(".card").all()
    ]
    assert len({box["y"] for box in boxes}) == 1 and len({box["x"] for box in boxes}) == 3
    assert len(set(wide.locator("figure").first.locator(".key-curve").all_text_contents())) == 3


def test_a_curve_leads_to_its_cards_and_the_address_keeps_the_filter(tab, ladders):
    tab.goto(ladders.as_uri())
    tab.get_by_label("The replies at level 5 of tour").first.locator("circle").click()
    assert (set(shown(tab, "tier")), set(shown(tab, "level"))) == ({"tour"}, {"5"})
    tab.select_option("#run", "B")
    assert tab.url.endswith("#tier=tour&level=5&run=B")
    tab.reload()
    assert shown(tab, "run") == ["B"] * 8
    tab.go_back()
    assert len(shown(tab, "run")) == 24


def test_a_large_maze_can_be_enlarged_and_its_prompt_is_whole_and_unwrapped(tab, ladders):
    tab.goto(f"{ladders.as_uri()}#tier=route&level=10")
    task = tab.locator(".task:visible").first
    task.get_by_role("button", name="Enlarge").first.click()
    tab.get_by_label("Zoom").fill("600")
    assert tab.locator("dialog svg").bounding_box()["width"] > 1500
    tab.keyboard.press("Escape")
    task.get_by_text("Prompt", exact=True).click()
    [row] = (it for it in dev_rows("ladder") if it["id"] == task.locator("code").inner_text())
    prompt = task.locator("pre[aria-label=Prompt]")
    assert prompt.text_content() == row["prompt"][0]["content"]
    assert prompt.evaluate("it => it.scrollWidth > 3 * it.clientWidth")


def test_on_a_phone_a_row_keeps_its_label_in_view(tab, ladders):
    tab.goto(ladders.as_uri())
    label = tab.locator("#study tbody th").first
    before = label.bounding_box()["x"]
    assert tab.locator("#study .scrolls").evaluate(
        "it => { it.scrollLeft = 200; return it.scrollLeft }"
    )
    assert label.bounding_box()["x"] == before


def test_a_card_has_the_reasoning_the_system_prompt_and_the_picture_seen(tab, evaluate, tmp_path):
    (tmp_path / "system.txt").write_text("Be brief.")
    words = "-n", 1, "--view", "image", "--system-prompt", "system.txt", "--html", "page.html"
    # Playwright's loop runs in this thread, so the run needs another.
    with chat_server(Reply(WRONG, reasoning="Hm.")) as server, ThreadPoolExecutor() as pool:
        assert pool.submit(evaluate, *words, url=server.url).result()[0] == 0
    tab.goto((tmp_path / "page.html").as_uri())
    for name, text in (("Reasoning", "Hm."), ("System prompt", "Be brief.")):
        assert tab.locator(f"pre[aria-label='{name}']").text_content() == text
    seen = present(dev_rows()[0], "image")["images"][0]
    assert tab.locator("img").evaluate("it => [it.naturalWidth, it.naturalHeight]") == [*seen.size]
