"""What Linux records of a process: its children, its peak memory and its processor time."""

import os
import re
from pathlib import Path


def family(pid: int) -> list[int]:
    """A server's process and those that it forked, which are its main thread's children."""
    return [pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]


def peak_megabytes(pid: int) -> float:
    """The most that was resident since it started, or since `forget_peak`."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024 / 1e6


def forget_peak(pid: int) -> None:
    Path(f"/proc/{pid}/clear_refs").write_text("5")


def processor_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
