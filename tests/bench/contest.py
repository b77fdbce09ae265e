"""Times oplens and all its peers on one model, and finds the fastest peer for each query."""

import math
from dataclasses import dataclass

from tests.bench.harness import Harness
from tests.bench.peers import Peer, peers_for
from tests.bench.queries import Query
from tests.bench.timing import Timing, in_turns
from tests.bench.workspace import Model

LEAST_PATIENCE_SECONDS = 3


@dataclass
class Entrant:
    peer: Peer
    timing: Timing


@dataclass
class Contest:
    query: Query
    model: Model
    ours: Timing
    entrants: list[Entrant]

    def fastest(self, shortcut: bool | None = None) -> Entrant | None:
        """Of the shortcuts, of the documented ways, or of all. One that was stopped wins only if all were."""
        able = [one for one in self.entrants if not one.timing.failed and shortcut in (None, one.peer.shortcut)]
        return min(able, key=lambda one: (one.timing.over, one.timing.seconds), default=None)

    def speedup(self, entrant: Entrant) -> float:
        return entrant.timing.seconds / self.ours.seconds if self.ours.finished else 0


def time_to_beat(entrant: Entrant, contests: list[Contest]) -> float:
    """Past this, it is not the fastest in any contest, even among the documented interfaces."""

    def best(contest: Contest) -> float:
        rivals = [one.timing for one in contest.entrants if entrant.peer.shortcut or not one.peer.shortcut]
        return min((timing.seconds for timing in rivals if timing.runs and timing.finished), default=math.inf)

    return max(best(contest) for contest in contests if entrant in contest.entrants)


def hold(harness: Harness, model: Model, queries: list[Query]) -> list[Contest]:
    entrants: dict[Peer, Entrant] = {}
    contests = []
    for query in queries:
        peers = peers_for(query.task.format_map(model), model.extension)
        field = [entrants.setdefault(peer, Entrant(peer, harness.peer(peer, model.model))) for peer in peers]
        contests.append(Contest(query, model, harness.oplens(query, model), field))

    for entrant in entrants.values():
        patience = max(LEAST_PATIENCE_SECONDS, time_to_beat(entrant, contests))
        entrant.timing.patience = math.ceil(min(patience, entrant.timing.patience))
        while not entrant.timing.runs:
            entrant.timing.run_once()

    alone = [[contest.ours] for contest in contests if not contest.query.needs_server]
    together = [contest.ours for contest in contests if contest.query.needs_server]
    in_turns([*alone, *([together] if together else []), *([entrant.timing] for entrant in entrants.values())])
    return contests
