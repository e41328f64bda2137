"""Following a run while verifiers writes it."""

import pytest

from gridplan_cli._evaluation.watch import Watch
from gridplan_cli._reporting.read.traces import TraceFollower
from tests.support.reporting import stored_lines


@pytest.mark.parametrize("name", ["v1-0.4.0", "v1-0.3.1"])
def test_a_line_counts_once_and_only_when_it_is_whole(name, tmp_path):
    file = tmp_path / "traces.jsonl"
    watch = Watch(TraceFollower(file))
    watch.catch_up()
    with file.open("wb", buffering=0) as stream:
        for done, line in enumerate(stored_lines(name)):
            stream.write(line[:-1])
            watch.catch_up()
            assert watch.done == done
            stream.write(b"\n")
    watch.catch_up()
    assert (watch.done, watch.errors, watch.timeouts, watch.streak) == (12, 2, 1, 0)
    assert watch.status == 400
    assert watch.fault == 'upstream 400: {"error": {"message": "no such route"}}'
