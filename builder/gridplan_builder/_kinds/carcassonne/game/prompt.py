"""The prompt and the observations of `carcassonne-game-v1` in each view."""

from collections import Counter

from gridplan._data.views import IMAGE, TEXT
from gridplan._kinds.carcassonne.game.match import Event, Placed
from gridplan._kinds.carcassonne.game.rules import MAX_FAULTS, Contest, Rejected, Setup, Update
from gridplan._kinds.carcassonne.shared.game import MEEPLES, START_TILE
from gridplan._kinds.carcassonne.shared.text import cell_text, described
from gridplan._kinds.carcassonne.shared.tiles import tile_of
from gridplan_builder._kinds.carcassonne.base.prompt import BASE_RULES, DRAWN_MARKS, meeples_text
from gridplan_builder._kinds.carcassonne.shared.text import PICTURE

_OPPONENTS = {
    "random": "moves at random",
    "greedy": "takes whatever most raises its lead at once",
    "careful": "weighs points, unfinished features and spare meeples",
    "search": "weighs points, unfinished features and spare meeples, and looks at your replies",
}
# Every observation has a picture. This sentence remains because stored prompts have it.
_OR_WORDS = "A later message has a new picture, or else describes the new tiles as above."
_ANSWER = (
    "Each turn, answer in this form:\n"
    '<answer>{"row": ROW, "col": COL, "rotation": DEGREES, "meeple": SEGMENT}</answer>\n'
    "SEGMENT is null for no meeple, or names a segment of your rotated tile by any of its sides or "
    'half sides, as in "city:N", "road:E", "field:Nw" or "cloister". An illegal move, or a reply '
    "with no answer in this form, is a fault: it takes a point off your score, and you play the "
    f"same tile again. With {MAX_FAULTS} faults in all you lose."
)


def prompt(setup: Setup, view: str = TEXT) -> str:
    contest = Contest(setup)
    pile = (
        f"{letter} x{count}: {described(tile_of(letter, 0), None)}"
        for letter, count in sorted(Counter(setup.deck).items())
    )
    return "\n\n".join([
        "Play a game of Carcassonne, and win it: end with more points than the opponent. You are "
        f"P0. The opponent, P1, {_OPPONENTS[setup.opponent]}. P{setup.first} begins, and each "
        f"player has {MEEPLES} meeples. In turn, each draws a tile and must place it. A tile that "
        "fits nowhere is discarded, and the same player draws again. The game ends when no tile is "
        "left. Neither of you knows the order of the tiles. Each message tells only what has "
        "changed.",
        *BASE_RULES,
        "\n".join([f"The {len(setup.deck)} tiles to be drawn, at rotation 0:", *pile]),
        _ANSWER,
        *[f"{PICTURE} {DRAWN_MARKS} {_OR_WORDS}"] * (view == IMAGE),
        f"The board begins with one tile: (0,0) {described(tile_of(START_TILE, 0), None)}",
        render(contest, contest.opening, view),
    ])  # fmt: skip


def render(contest: Contest, observation: Update | Rejected, view: str) -> str:
    """The text already uses coordinates. A picture replaces the descriptions of tiles."""
    if view != IMAGE:
        return str(observation)
    if isinstance(observation, Rejected):
        lines = [str(observation)]
    else:
        lines = list(map(_without_description, observation.events))
        if observation.drawn:
            lines += [observation.status, f"You draw {observation.drawn}."]
    return "\n".join([*lines, meeples_text(contest.match.position)])


def _without_description(event: Event) -> str:
    if not isinstance(event, Placed):
        return str(event)
    return f"P{event.player} places {event.change.tile.letter} on {cell_text(event.change.cell)}."
