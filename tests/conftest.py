import os
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SHARED_REFERENCE = Path(__file__).parents[2] / "shared" / "reference"


@pytest.fixture(scope="session")
def reference():
    """The folder of outside results."""
    if folder := os.environ.get("GRIDPLAN_REFERENCE_DIR"):
        return Path(folder).resolve()
    if not SHARED_REFERENCE.is_dir():
        pytest.skip("there is no ../shared/reference, and GRIDPLAN_REFERENCE_DIR is not set")
    return SHARED_REFERENCE


def pytest_addoption(parser):
    parser.addoption(
        "--require",
        action="append",
        default=[],
        metavar="FIXTURE",
        help="fail if a test that uses this fixture is skipped, or if none runs",
    )


def pytest_configure(config):
    config.pluginmanager.register(RequiredFixtures(config.getoption("require")))


class RequiredFixtures:
    """`--require`: a skip looks like a pass, so CI names the tests that must run."""

    def __init__(self, names):
        self.names, self.ran, self.skipped = names, Counter(), Counter()

    def pytest_itemcollected(self, item):
        # With xdist only reports reach the main process, and they carry these properties.
        item.user_properties += [("uses", name) for name in self.names if name in item.fixturenames]

    def pytest_runtest_logreport(self, report):
        names = [value for key, value in report.user_properties if key == "uses"]
        if report.skipped:
            self.skipped.update(names)
        elif report.when == "call":
            self.ran.update(names)

    def unmet(self):
        return [name for name in self.names if self.skipped[name] or not self.ran[name]]

    def pytest_sessionfinish(self, session):
        if self.unmet() and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter):
        for name in self.names:
            failed = name in self.unmet()
            counts = f"{self.ran[name]} ran, {self.skipped[name]} skipped"
            terminalreporter.line(f"{'FAILED ' * failed}--require {name}: {counts}", red=failed)
