"""A campaign survives its solvers, its own death and the loss of a worker."""

import json
import os
import random
import shlex
import subprocess
import sys
import time
import zipfile
from types import SimpleNamespace

import filelock
import psutil
import pytest

import mdpkit
from mdpkit import InputError
from mdpkit.benchmark import compare, load_runs, reading_time
from mdpkit.benchmark.campaign.timing import trace_in_time
from mdpkit.benchmark.solvers.job import thinned_trace
from mdpkit.mdplib import generate
from tests.benchmark.contestants import Faulty, FirstItems, SlowToStart

INSTANCES = [generate("som", 60, 15, seed=seed) for seed in range(2)]
BUDGET = {"max_iterations": 300}
KEYS = ["instance", "solver", "seed"]


def test_runs_equal_direct_solves_and_extend_without_repeating(tmp_path):
    first = compare(INSTANCES[:1], ["short=tabu:moves=20"], tmp_path, **BUDGET)
    runs = compare(INSTANCES, ["short=tabu:moves=20", "greedy"], tmp_path, seeds=2, **BUDGET)
    assert len(runs) == len(runs.drop_duplicates(KEYS)) == 8
    assert runs["seconds"][0] == first["seconds"][0]
    direct = mdpkit.solve(INSTANCES[0], "tabu:moves=20", seed=1, **BUDGET)
    assert (runs["selected"][1], runs["objective"][1]) == (
        direct.selected.tolist(),
        direct.objective,
    )


def test_failures_are_recorded_and_the_campaign_goes_on(tmp_path):
    reasons = {
        "raises": "ZeroDivisionError: division by zero (contestants.py, line ",
        "dies": "exit code 3",
        "hangs": "still running",
        "compiles, then overruns": "still running",
        "cheats": "twice",
    }
    solvers = {fault: Faulty(fault) for fault in reasons} | {
        "fine": "tests.benchmark.contestants.FirstItems"
    }
    runs = compare(
        INSTANCES[:1], solvers, tmp_path, seeds=[1], time_limit=0.1, timeout=3
    ).set_index("solver")
    assert runs["status"].tolist() == ["failed"] * 5 + ["feasible"]
    assert all(reason in runs["error"][fault] for fault, reason in reasons.items())


def test_one_off_work_is_no_hang(tmp_path):
    runs = compare(INSTANCES[:1], SlowToStart(), tmp_path, seeds=[1], time_limit=0.5, timeout=1)
    assert runs["status"].tolist() == ["feasible"]


def test_a_changed_program_is_refused_until_it_is_rerun(tmp_path):
    script, log, out = tmp_path / "mine.py", tmp_path / "mine.log", tmp_path / "out"
    solver = {"mine": f"command1:{shlex.join([sys.executable, str(script), str(log)])}"}

    def first_items(code, **options):
        script.write_text(f"import sys; open(sys.argv[1], 'a').write('ran ')\n{code}")
        runs = compare(INSTANCES[:1], solver, out, **options)
        return [selected and selected[0] for selected in runs["selected"]]

    assert first_items("sys.exit(1)") == [None]
    assert first_items("print(*range(1, 16))", seeds=2) == [0, 0]
    assert first_items("# The first items.\nprint( *range(1,16) )", seeds=2) == [0, 0]
    assert log.read_text().count("ran") == 3
    with pytest.raises(InputError, match=r"the code of mine has changed.*--rerun mine"):
        first_items("print(*range(2, 17))", retry_failed=True)
    assert first_items("print(*range(2, 17))", rerun="mine") == [1]


def test_failures_stay_until_they_are_retried(tmp_path):
    licence = tmp_path / "licence"
    code = f"open({str(licence)!r}); print(*range(15))"
    solver = {"mine": f"command:{shlex.join([sys.executable, '-c', code])}"}
    compare(INSTANCES[:1], solver, tmp_path / "out", seeds=2)
    licence.touch()
    runs = compare(INSTANCES[:1], solver, tmp_path / "out", retry_failed=True)
    assert runs["status"].tolist() == ["feasible", "failed"]


def test_outside_programs(tmp_path):
    def program(code):
        words = [sys.executable, "-c", code, "{instance}", "{m}", f"$(touch {tmp_path}/run)"]
        return "command:" + shlex.join(words)

    solvers = {
        "good": program(
            "import sys; print('hello'); n = int(open(sys.argv[1]).read().split()[0]); "
            "print(*range(n - int(sys.argv[2]), n), sep='\\n')"
        ),
        "overruns": program("import time; time.sleep(600)"),
        "fails": program("raise SystemExit('no licence')"),
        "short": program("print(1, 2)"),
    }
    runs = compare(INSTANCES[:1], solvers, tmp_path / "out", time_limit=1, timeout=60).set_index(
        "solver"
    )
    assert runs["selected"]["good"] == list(range(45, 60))
    assert "overran" in runs["error"]["overruns"]
    assert "code 1: no licence" in runs["error"]["fails"]
    assert "has 2 items" in runs["error"]["short"]
    assert not (tmp_path / "run").exists()


def test_a_programs_reading_is_timed_until_its_first_set(tmp_path):
    def program(*steps):
        code = "; ".join(["import sys", *steps, "print(*range(15))"])
        return "command:" + shlex.join([sys.executable, "-c", code, "{instance}"])

    first_set = "print(*range(1, 16), flush=True)"
    solvers = {
        "reads": program("open(sys.argv[1]).read()"),
        "says so": program("print('ready', flush=True)", "import time; time.sleep(0.3)"),
        "buffered": program("import os; os.write(1, b'ready\\nsearching\\n')"),
        "too late": program(first_set, "print('ready')"),
    }
    runs = compare(INSTANCES[:1], solvers, tmp_path / "out").set_index("solver")
    assert 0 < runs["reading_seconds"]["says so"] < runs["seconds"]["says so"]
    assert runs["reading_seconds"].isna()[["too late", "buffered"]].all()
    probe = tmp_path / "out" / "campaign.json"
    os.utime(probe, (0, 1))
    probe.read_bytes()
    if probe.stat().st_atime:  # Some file systems record no reads.
        assert 0 < runs["reading_seconds"]["reads"] < runs["seconds"]["reads"]


def test_what_a_program_reads_after_a_pause_is_not_taken_off(tmp_path, monkeypatch):
    now = [1000.0]
    monkeypatch.setattr(reading_time, "time", SimpleNamespace(time=lambda: now[0]))
    (path := tmp_path / "instance").touch()
    reading = reading_time.ReadingTime()
    reading.start(path)
    for now[0], is_read in [(1001, False), (1002, True), (1003, True), (1004, False), (1005, True)]:
        if is_read:
            os.utime(path, (now[0], 1))
        reading.look()
    assert reading.seconds == 3


def test_a_long_trace_keeps_its_state_at_the_limit():
    trace = [[k / 100, k, 2000 - k] for k in range(1000)]
    run = {"objective": 999, "trace": trace}
    thinned = run | {"trace": thinned_trace(run, 1.0)}
    assert len(thinned["trace"]) <= 200
    assert trace_in_time(thinned, 1.0)[-1] == trace_in_time(run, 1.0)[-1]
    assert thinned["trace"][-1] == trace[-1]


def test_folders_zips_and_names_with_a_target(tmp_path):
    for number in (10, 2):
        mdpkit.write(INSTANCES[0], tmp_path / f"file{number}.txt")
    with zipfile.ZipFile(tmp_path / "more.zip", "w") as archive:
        archive.write(tmp_path / "file2.txt", "inner/zipped.txt")
        archive.writestr("__MACOSX/inner/._zipped.txt", "junk")
    runs = compare([tmp_path, tmp_path / "more.zip"], "greedy", tmp_path / "a")
    assert runs["instance"].tolist() == ["file2", "file10", "zipped"]
    runs = compare("MDG-a_1", "auto", tmp_path / "b", target="best-known", time_limit=60)
    assert (runs["stop_reason"][0], runs["best_known"][0]) == ("target", 7833.83)


@pytest.mark.parametrize(
    ("instances", "solvers", "options", "message"),
    [
        ([*INSTANCES, "missing.txt"], "greedy", {}, "missing.txt"),
        (INSTANCES, ["greedy", "gredy"], {}, "unknown solver"),
        (INSTANCES, ["greedy", "greedy"], {}, "two solvers"),
        (INSTANCES, "command:./absent {instance}", {}, "no program"),
        (INSTANCES, "greedy", {"target": "best-known"}, "no best known value"),
        (INSTANCES, "greedy", {"rerun": "tabu"}, "cannot rerun 'tabu'; choose from greedy"),
        (INSTANCES, "greedy", {"threads": 10_000}, "cores"),
    ],
)
def test_mistakes_are_reported_before_anything_runs(instances, solvers, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        compare(instances, solvers, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_conflicts_and_a_second_writer_are_refused(tmp_path):
    compare({"a": INSTANCES[0]}, {"s": "greedy"}, tmp_path, **BUDGET)
    before = (tmp_path / "runs.jsonl").read_text()
    with pytest.raises(InputError, match="max_iterations = 300, not 5"):
        compare({"a": INSTANCES[0]}, {"s": "greedy"}, tmp_path, max_iterations=5)
    with pytest.raises(InputError, match="other data"):
        compare({"a": INSTANCES[1]}, {"s": "greedy"}, tmp_path, **BUDGET)
    with pytest.raises(InputError, match=r"not Greedy\(swaps=True\)"):
        compare({"a": INSTANCES[0]}, {"s": "greedy:swaps=true"}, tmp_path, **BUDGET)
    with filelock.FileLock(tmp_path / ".lock"), pytest.raises(InputError, match="another process"):
        compare({"a": INSTANCES[0]}, {"s": "greedy"}, tmp_path, **BUDGET)
    assert (tmp_path / "runs.jsonl").read_text() == before


def test_a_changed_setting_is_noticed_however_a_solver_stores_it(tmp_path):
    mdpkit.write(INSTANCES[0], tmp_path / "one.txt")
    solver = "mine=tests.benchmark.contestants.Private:depth="
    compare(tmp_path, solver + "3", tmp_path / "runs")
    (tmp_path / "runs" / "notes.csv").write_text("not an instance")
    with pytest.raises(InputError, match="_depth=3"):
        compare(tmp_path, solver + "5", tmp_path / "runs")


def test_sigkill_loses_no_run_and_doubles_none(tmp_path, thorough):
    mdpkit.write(INSTANCES[0], tmp_path / "one.txt")
    solver, log = (
        "tests.benchmark.contestants.FirstItems:pause=0.01",
        tmp_path / "out" / "runs.jsonl",
    )
    command = [
        sys.executable,
        "-m",
        "mdpkit",
        "compare",
        tmp_path / "one.txt",
        "--solver",
        solver,
        "--seeds",
        "200",
        "--out",
        log.parent,
    ]
    rng, safe = random.Random(0), ""
    for _ in range(3 if thorough else 1):
        with subprocess.Popen(command) as process:
            while process.poll() is None and not (
                log.exists() and log.read_text().count("\n") > safe.count("\n") + 1
            ):
                time.sleep(0.01)
            time.sleep(rng.uniform(0, 0.2))
            process.kill()
        text = log.read_text()
        assert text.startswith(safe)
        log.write_text(text := text[: -rng.randrange(1, 60)])  # As if in the middle of a line.
        safe = text[: text.rfind("\n") + 1]
        assert len(load_runs(log.parent)) == safe.count("\n") < 200
    compare(tmp_path / "one.txt", solver, log.parent, seeds=200)
    assert log.read_text().startswith(safe)
    assert sorted(json.loads(line)["seed"] for line in log.read_text().splitlines()) == list(
        range(200)
    )


def test_parallel_jobs_make_the_same_runs_as_one(tmp_path):
    serial, parallel = (
        compare(INSTANCES, "tabu", tmp_path / str(jobs), seeds=3, jobs=jobs, **BUDGET)
        for jobs in (1, -1)
    )
    assert serial[[*KEYS, "selected"]].equals(parallel[[*KEYS, "selected"]])


@pytest.mark.usefixtures("only_if_thorough")
def test_serial_parallel_and_dask_agree_even_if_a_worker_is_lost(tmp_path):
    from distributed import LocalCluster

    def selections(name, **where):
        runs = compare(
            INSTANCES,
            ["tabu", "anneal", FirstItems(0.02)],
            tmp_path / name,
            seeds=5,
            **BUDGET,
            **where,
        )
        return runs[[*KEYS, "selected"]].to_numpy().tolist()

    serial = selections("serial")
    assert selections("parallel", jobs=2) == serial
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address=None,
    ) as cluster:
        victims = [psutil.Process(nanny.pid) for nanny in cluster.workers.values()][:1]

        def lose_a_worker(stage, done, total):
            if stage == "running" and done == 5:
                victims.pop().kill()

        assert (
            selections("dask", scheduler=cluster.scheduler_address, progress=lose_a_worker)
            == serial
        )
        assert not victims
