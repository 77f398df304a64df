import subprocess
import sys

from django.core.management import call_command

from tests.processes import BLIN


def test_the_demo_steps_through_a_study_marked_as_simulated(capsys):
    call_command("demo", "fertiliser")
    printed = capsys.readouterr().out
    assert "simulated" in printed.splitlines()[0]
    assert printed.count("Best after batch") == 3
    assert "Recommended: nitrogen" in printed


def test_help_loads_neither_scipy_nor_matplotlib():
    done = subprocess.run([sys.executable, "-X", "importtime", BLIN[1], "--help"], capture_output=True, text=True)
    assert "serve" in done.stdout
    assert "scipy" not in done.stderr
    assert "matplotlib" not in done.stderr
