"""Print the effects on some workloads alone: `python -m experiments.ablations WORKLOAD...`."""

import argparse

from experiments.ablations.effects import effects
from experiments.ablations.workloads import WORKLOADS

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("workloads", nargs="+", choices=WORKLOADS)
print(effects(parser.parse_args().workloads))
