"""Measure what pages need, and write them: `python -m experiments PAGE...`."""

import argparse
from importlib import import_module

from experiments.common import RESULTS
from experiments.saved_runs import origin

# For each page: its title, and the modules whose `section()` gives its paragraphs.
PAGES = {
    "search": ("The best known sums of MDPLIB", ["maxsum.race", "maxsum.mdplib"]),
    "proofs": ("Proofs for the sum", ["maxsum.proofs"]),
    "formulations": ("The formulations, without a warm start", ["formulations"]),
    "quality": ("Data unlike the benchmarks", ["maxsum.quality"]),
    "sparse_graphs": ("Sparse graphs", ["maxsum.sparse_graphs"]),
    "max_min": ("Max-min on the published instances", ["maxmin.dispersion", "maxmin.tsplib"]),
    "records": ("Sets that beat published max-min values, or close open cases", ["maxmin.records"]),
    "constraints": (
        "Constraints",
        ["constraints.sites", "constraints.quotas", "constraints.adult", "constraints.generated"],
    ),
    "large_data": (
        "Large data",
        ["large.points", "large.embeddings", "large.max_min", "large.farthest_first"],
    ),
    "groups": ("Groups", ["groups.mdgplib", "groups.tables", "groups.folds"]),
    "selectors": ("The selectors", ["selection.rivals", "selection.noise", "selection.speed"]),
    "guided": ("GuidedSelection", ["selection.guided"]),
    "unlabelled": (
        "Selection without labels",
        ["selection.labelling", "selection.representatives", "selection.thinning"],
    ),
    "ton": ("Ton, Aloise and Contardo (2022)", ["selection.ton"]),
    "chen": ("Chen, Cao, Xing and Liang (2022)", ["selection.chen"]),
    "rerank": ("Reranking", ["reranking.queries", "reranking.speed"]),
    "waiting": (
        "What a user waits for",
        ["waiting.commands", "waiting.reading", "waiting.campaigns"],
    ),
    "ablations": ("What each mechanism gains", ["ablations.effects"]),
}


def write_page(name: str) -> None:
    title, modules = PAGES[name]
    parts = [f"# {title}", f"Made by {origin()}. The command is `python -m experiments {name}`."]
    for module in modules:
        parts += import_module(f"experiments.{module}").section()
    text = "\n\n".join(part.strip() for part in parts) + "\n"
    (RESULTS / f"{name}.md").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="+", choices=PAGES)
    for page in parser.parse_args().pages:
        write_page(page)
