"""How the race shares its work, with stand-ins for the two searches."""

import math
from itertools import islice
from types import SimpleNamespace

import numpy as np
import pytest

from mdpkit.solvers.engine.work import Step
from mdpkit.solvers.maxsum.exact import best_first, race


class EndlessSearch:
    work_to_go = math.inf

    def __init__(self, bound):
        self.bound = bound
        self.turns = 0

    def steps(self):
        while True:
            self.turns += 1
            yield Step(1e7)


@pytest.mark.parametrize(
    ("prices", "share"),
    [([], race.PARAMETERS.trailing_share), ([0.0], race.PARAMETERS.trailing_share), ([0.3], 1)],
)
def test_the_cheap_search_keeps_pace_only_under_rules_that_bind(monkeypatch, prices, share):
    cheap, strong = EndlessSearch(bound=20), EndlessSearch(bound=10)
    monkeypatch.setattr(race, "Passes", lambda *_: cheap)
    monkeypatch.setattr(best_first, "BestFirst", lambda *_: strong)
    rules = SimpleNamespace(prices=np.array(prices)) if prices else None
    root = SimpleNamespace(core=SimpleNamespace(n=50, k=10, rules=rules))
    list(islice(race.Race(root, search=False).steps(), 2000))
    assert cheap.turns / strong.turns == pytest.approx(share, rel=0.05)
