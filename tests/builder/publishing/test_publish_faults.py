"""`gridplan publish` against a Hub that fails at each route, and against other writers."""

from functools import partial

import pytest

from gridplan_cli import main
from tests.builder.publishing.test_publish import append, files_of, published
from tests.support.building import rows_of
from tests.support.hub_server import NAME, Repo

pytest_plugins = ["tests.support.hub_client"]

UPDATING = ("info", "refs", "head", "get", "preupload", "batch", "put", "validate", "commit", "tag")
IMPATIENT = {"gridplan_builder._publishing.plan.TIMEOUT_SECONDS": 2.0}


@pytest.fixture
def repo(hub, user, folders):
    """A repo that holds the first dataset, of which the user has nothing cached."""
    hub.repos[NAME] = Repo()
    hub.repos[NAME].commit(files_of(folders.first))
    return hub.repos[NAME]


def client_around_publishing(folder):
    from huggingface_hub import get_session, set_client_factory

    own = type(get_session())(follow_redirects=True, timeout=7)
    usual = get_session()
    make = partial(type(usual), follow_redirects=True, event_hooks=usual.event_hooks, timeout=None)
    set_client_factory(lambda: own)
    try:
        send = own.send
        status = main(["publish", str(folder), NAME, "--jobs", "1"])
        return status, get_session() is own, own.send == send, own.timeout.read
    finally:
        set_client_factory(make)


def test_the_callers_own_client_is_left_as_it_was(hub, user, folders):
    assert user(client_around_publishing, folders.first) == (0, True, True, 7)


def check_released(hub, folder, commits):
    repo = hub.repos[NAME]
    assert published(hub) == files_of(folder)
    assert (len(repo.commits), repo.tags) == (commits, {"v2": repo.head})


@pytest.mark.parametrize("route", UPDATING)
def test_passing_faults_are_retried_from_the_head(hub, user, folders, repo, route):
    hub.fail(route, 429, headers={"Retry-After": "7"})
    hub.fail(route, 502, after=route == "put")
    assert user.publish(folders.second, "--tag", "v2") == 0
    check_released(hub, folders.second, commits=3)
    assert user.waits == [7, 1]
    if route != "put":
        assert hub.log[hub.log.index(route) + 1] == "info"


@pytest.mark.slow
@pytest.mark.parametrize("answer", [503, "drop", 403])
@pytest.mark.parametrize("route", UPDATING)
def test_a_lasting_fault_leaves_a_whole_release(hub, user, folders, repo, route, answer):
    hub.fail(route, answer, times=100)
    assert user.publish(folders.second, "--tag", "v2") == 1
    messages = {503: "answered 503", "drop": "did not answer", 403: "refused permission"}
    assert messages[answer] in user.err
    assert user.waits == ([] if answer == 403 else [0.5, 1, 2, 4])
    assert 100 - len(hub.faults[route]) <= (10 if route == "put" else 5)
    assert not repo.tags
    hub.faults.clear()
    if route == "tag":
        assert f"published as {NAME}@{repo.head}, but tagging it v2 failed" in user.err
    assert user.rows() == rows_of(folders.second if route == "tag" else folders.first)
    assert user.publish(folders.second, "--tag", "v2") == 0
    check_released(hub, folders.second, commits=3)


@pytest.mark.parametrize("lands", [False, True], ids=["lost", "landed"])
@pytest.mark.parametrize("answer", [500, "drop"])
@pytest.mark.parametrize("route", ["create", "commit", "tag"])
def test_a_write_without_a_good_answer_happens_once(hub, user, folders, route, answer, lands):
    hub.fail(route, answer, lands=lands)
    assert user.publish(folders.first, "--tag", "v2") == 0
    check_released(hub, folders.first, commits=2)
    assert hub.log.count(route) == (1 if lands else 2) and hub.repos[NAME].private


def test_a_silent_hub_is_given_up_on(hub, user, folders, repo):
    user.patches = IMPATIENT
    hub.fail("commit", "stall", lands=True)
    assert user.publish(folders.second, "--tag", "v2") == 0
    check_released(hub, folders.second, commits=3)
    assert "did not answer" in user.err


def test_a_commit_that_lands_late_is_not_taken_for_someone_elses(hub, user, folders, repo):
    late = dict.fromkeys(files_of(folders.first)) | files_of(folders.second)
    hub.fail("commit", 504)
    hub.fail("commit", first=lambda: repo.commit(late))
    assert user.publish(folders.second, "--tag", "v2") == 0
    check_released(hub, folders.second, commits=3)


def test_a_commit_that_may_have_landed_is_not_reported_as_lost(hub, user, folders, repo):
    hub.fail("commit", 500, lands=True, first=lambda: hub.fail("info", 500, times=100))
    assert user.publish(folders.second) == 1
    assert "old or new" in user.err and "Nothing was committed" not in user.err


def test_a_repo_that_cannot_be_made(hub, user, folders):
    hub.fail("create", 503, times=100)
    assert user.publish(folders.first) == 1
    assert hub.log.count("create") == 5 and "Nothing was committed" in user.err


def test_a_long_rate_limit_is_reported_and_not_waited_for(hub, user, folders, repo):
    hub.fail("preupload", 429, headers={"RateLimit": '"api";r=0;t=280'})
    assert user.publish(folders.second) == 1
    assert user.waits == [] and "try again in 280 s" in user.err


def test_a_card_that_the_hub_rejects(hub, user, folders, repo):
    folder = user.copy(folders.second)
    append(folder / "README.md", b"license: nonsense")
    assert user.publish(folder) == 1
    assert '"license" must be a known one' in user.err
    assert published(hub) == files_of(folders.first)


@pytest.mark.parametrize(
    ("route", "answer"), [("preupload", None), ("commit", None), ("commit", 500)]
)
def test_a_concurrent_commit_is_kept_and_reported(hub, user, folders, repo, route, answer):
    hub.fail(route, answer, first=lambda: repo.commit({"notes.md": b"theirs"}))
    assert user.publish(folders.second, "--tag", "v2") == 1
    assert f"someone else changed {NAME}" in user.err
    assert published(hub) == files_of(folders.first) | {"notes.md": b"theirs"} and not repo.tags


def test_a_concurrent_tag_is_reported(hub, user, folders, repo):
    old = repo.head
    hub.fail("tag", first=lambda: repo.tags.update(v2=old))
    assert user.publish(folders.second, "--tag", "v2") == 1
    assert f"someone else put the tag v2 on {old}" in user.err


def test_the_tag_goes_on_our_commit_when_the_head_has_moved_on(hub, user, folders, repo):
    hub.fail("tag", 500, first=lambda: repo.commit({"manifest.json": None}))
    assert user.publish(folders.second, "--tag", "v2") == 0
    assert user.rows(f"{NAME}@v2") == rows_of(folders.second)


@pytest.mark.parametrize("dataset", ["first", "heldout"])
def test_nothing_goes_to_a_repo_that_someone_made_public_first(hub, user, folders, dataset):
    hub.fail("create", first=lambda: hub.repos.update({NAME: Repo(private=False)}))
    assert user.publish(getattr(folders, dataset)) == 1
    assert not published(hub) and not hub.objects


def test_a_heldout_upload_stops_when_the_repo_is_opened_between_attempts(hub, user, folders, repo):
    hub.fail("commit", 500, first=lambda: setattr(repo, "private", False))
    assert user.publish(folders.heldout) == 1
    assert f"{NAME} is public" in user.err and published(hub) == files_of(folders.first)
