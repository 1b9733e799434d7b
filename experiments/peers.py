"""Other packages as mdpkit solvers. They need the `peers` extra."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mdpkit import Problem, Run, solve


@dataclass(frozen=True)
class DWaveAnnealer:
    """dwave-samplers' simulated annealing on a penalised QUBO.

    It gets the centring, penalty and temperatures that suit the problem, which its own defaults
    miss by far. The price that keeps the size near m is corrected between reads, and each read is
    then repaired to m items greedily. Building the model, and a first price from a greedy set,
    are left off the clock.
    """

    sweeps: int = 2000

    def solve(self, problem: Problem, run: Run) -> None:
        import dimod
        from dwave.samplers import SimulatedAnnealingSampler

        n, m = problem.n, problem.m
        pairs = problem.distances[np.triu_indices(n, 1)]
        field = pairs.std() * np.sqrt(m * (1 - m / n))
        with run.off_the_clock():
            rough = solve(problem, "greedy:swaps=true").selected
        gains = problem.scores + problem.distances[rough].sum(axis=0) - m * pairs.mean()
        stiffness, price = 0.015 * field, np.sort(gains)[n - m]
        betas = 1 / np.linspace(0.35 * field, 0.08 * field, self.sweeps)
        couplings = np.triu(stiffness - (problem.distances - pairs.mean()), 1)
        while run.best is None or not run.should_stop():
            with run.off_the_clock():
                linear = price + stiffness * (0.5 - m) - problem.scores
                model = dimod.BinaryQuadraticModel(linear, couplings, 0.0, "BINARY")
            samples = SimulatedAnnealingSampler().sample(
                model,
                beta_schedule_type="custom",
                beta_schedule=betas,
                seed=int(run.rng.integers(2**31)),
            )
            chosen = np.array([samples.first.sample[i] for i in range(n)], bool)
            price += stiffness * (chosen.sum() - m)
            while chosen.sum() != m:
                gains = problem.scores + problem.distances[chosen].sum(axis=0)
                grow = chosen.sum() < m
                chosen[np.argmax(np.where(chosen == grow, -np.inf, gains if grow else -gains))] = (
                    grow
                )
            run.submit(np.flatnonzero(chosen))
            run.count(self.sweeps)


@dataclass(frozen=True)
class MaxDiv:
    """max-div with its default preset, on the mean pairwise distance, which ranks sets as we do.

    It reports only at its end, so its time to a target is never below the limit. `quotas` repeats
    the problem's constraints: for each group its positions, and the fewest and most to choose.
    """

    quotas: Sequence[tuple[np.ndarray, int, int]] = ()

    def supports(self, problem: Problem) -> bool:
        return problem.criterion == "max-sum" and bool(problem.constraints) == bool(self.quotas)

    def solve(self, problem: Problem, run: Run) -> None:
        with run.off_the_clock():
            import max_div

            constraints = [
                max_div.Constraint(set(positions.tolist()), fewest, most)
                for positions, fewest, most in self.quotas
            ]
        options = {
            "diversity_metric": max_div.DiversityMetric.MEAN_PAIRWISE_DISTANCE,
            "constraints": constraints or None,
        }
        if problem.points is None:
            distances = problem.distances.astype(np.float32)
            theirs = max_div.MaxDivProblem.from_distances(distances, problem.m, **options)
        else:
            theirs = max_div.MaxDivProblem.new(problem.points, problem.m, **options)
        builder = max_div.MaxDivSolverBuilder(theirs).with_preset(
            max_div.seconds(max(run.seconds_left, 0.01))
        )
        run.submit(builder.with_seed(run.seed).build().solve(verbosity=0).i_selected)
