"""A loopback model with a known level, which can answer the tasks of adaptive runs."""

import math
from contextlib import contextmanager
from random import Random
from unittest.mock import patch

from gridplan_cli._evaluation.fresh import FreshTasks
from tests.support.chat_server import Reply, chat_server
from tests.support.rollouts import prompt_of, solved


@contextmanager
def levelled_server(level, rows=(), name=""):
    """`level` is one number, or one for each tier. Wrong replies come back later."""
    known, draw = {prompt_of(row): row for row in rows}, FreshTasks.row

    def remember(*arguments):
        row = draw(*arguments)
        known[prompt_of(row)] = row
        return row

    def answer(prompt):
        row = known[prompt]
        past = row["difficulty"] - (level[row["tier"]] if isinstance(level, dict) else level)
        right = Random(f"{name} {row['id']}").random() < 1 / (1 + math.exp(1.2 * past))
        usage = {
            "prompt_tokens": len(prompt),
            "completion_tokens": int(100 * 1.6 ** row["difficulty"]),
        }
        return Reply(solved(row) if right else "no idea", usage=usage, delay=0 if right else 0.02)

    with patch.object(FreshTasks, "row", remember), chat_server(answer) as server:
        yield server
