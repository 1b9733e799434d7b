import pytest

from experiments.ablations.mechanisms import MECHANISMS
from experiments.ablations.workloads import WORKLOADS
from experiments.common import ROOT


@pytest.mark.parametrize("mechanism", MECHANISMS, ids=lambda mechanism: mechanism.name)
def test_an_ablation_still_fits_the_code(mechanism):
    for name, old, _ in mechanism.edits:
        assert (ROOT / "mdpkit" / "solvers" / name).read_text(encoding="utf-8").count(old) == 1


def test_mechanisms_and_workloads_name_each_other():
    assert {name for each in MECHANISMS for name in each.workloads} == WORKLOADS.keys()
