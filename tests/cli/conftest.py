import shutil
from pathlib import Path

import pytest

import mdpkit
from mdpkit.cli import main

ROOT = Path(__file__).parents[2]
SITES = "Sites\r\nname;x;y\r\n=a;0,0;0\r\nb;1,50;0\r\nc;2;0\r\nd;9;0\r\n"


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder of small files, and gives its exit code, output and errors."""
    monkeypatch.chdir(tmp_path)
    mdpkit.write(mdpkit.mdplib.generate("som", 12, 4), "small.txt")
    Path("sites.csv").write_bytes(SITES.encode())
    for name in ("moons.csv", "stations.csv"):
        shutil.copy(ROOT / "instances" / name, name)

    def run(line):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        return stop.value.code, *capsys.readouterr()

    return run
