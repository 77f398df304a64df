"""The studies that are timed, their files, and what their members do."""

import csv
import io
import json
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray

from .visitors import LONGEST, Visitor

STUDIES = PLAIN, ROSTER = "plain", "roster"
ROSTER_LAYOUT = {"id": "household", "stratum": "district", "covariates": ["income", "age"], "carry": ["phone"]}
DISTRICTS, ENUMERATORS = 20, 40


def design(size: int, kind: str = PLAIN) -> dict[str, Any]:
    return {
        "name": f"Incentive, {kind}",
        "factors": [{"name": "incentive", "unit": "kwacha", "low": 10, "high": 300, "step": 10}],
        "outcomes": [{"name": "spent", "kind": "number", "unit": "kwacha"}],
        "objective": {"formula": "spent - incentive"},
        "control": {"treatment": {"incentive": 0}},
        "batches": [size, size],
        "seed": 1,
    } | ({"roster": ROSTER_LAYOUT} if kind == ROSTER else {})


def spent(incentive: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.float64]:
    """The best incentive is about 110, and the noise is as large as its gain."""
    return (1000 + 400 * (1 - np.exp(-incentive / 60)) + rng.normal(0, 200, len(incentive))).round(2)


def as_csv(columns: dict[str, Any]) -> bytes:
    writer = csv.writer(file := io.StringIO())
    writer.writerow(columns)
    writer.writerows(zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True))
    return file.getvalue().encode()


def roster_file(units: int) -> bytes:
    rng = np.random.default_rng(0)
    return as_csv(
        {
            "household": np.strings.add("H", (rng.permutation(units) + 10**7).astype(str)),
            "district": rng.choice([f"District {number}" for number in range(DISTRICTS)], units),
            "income": rng.lognormal(8, 0.5, units).round(),
            "age": rng.integers(18, 80, units),
            "phone": np.strings.add("+265 99", rng.integers(10**6, 10**7, units).astype(str)),
        }
    )


def results_file(sheet: bytes, share: float = 1, seed: int = 0) -> bytes:
    """As a survey tool exports it: in the order of the interviews, with columns that the study has no use for."""
    header, *_ = sheet.decode("utf-8-sig").partition("\r\n")
    columns = [0, header.split(",").index("incentive")]
    rows = np.loadtxt(io.BytesIO(sheet), "U16,f8", delimiter=",", skiprows=1, usecols=columns, comments=None)
    rows = rows[np.random.default_rng(0).permutation(len(rows))[: max(1, round(share * len(rows)))]]
    rng = np.random.default_rng(seed)
    return as_csv(
        {
            "submitted": (np.datetime64("2026-03-02T08:00:00") + np.arange(len(rows))).astype(str),
            "enumerator": rng.choice([f"E{number:02}" for number in range(ENUMERATORS)], len(rows)),
            "assignment_id": rows["f0"],
            "spent": spent(rows["f1"], rng),
            "notes": rng.choice(["", "Called back, twice"], len(rows), p=[0.95, 0.05]),
        }
    )


def wait_for(condition: Callable[[], Any]) -> None:
    """Asks ever less often, which adds at most 3% or 20 ms and leaves the server to its work."""
    start = time.perf_counter()
    while not condition():
        if (waited := time.perf_counter() - start) > LONGEST:
            raise TimeoutError(f"Nothing came in {LONGEST} seconds")
        time.sleep(max(0.02, 0.03 * waited))


class Study:
    def __init__(self, owner: Visitor, document: dict[str, Any]) -> None:
        self.owner = owner
        self.id = owner.send("POST", "/api/v1/studies/", json=document).json()["id"]
        self.page = f"/studies/{self.id}/"
        self.api = f"/api/v1{self.page}"

    def read(self, ending: str = "") -> Any:
        return json.loads(self.owner.get(self.api + ending).body)

    def post(self, ending: str, **options: Any) -> Any:
        response = self.owner.send("POST", self.api + ending, **options)
        return response.json() if response.content else None

    def upload(self, content: bytes, ending: str = "uploads/", **fields: Any) -> Any:
        return self.post(ending, files={"file": ("file.csv", content)}, data=fields)

    def hand_in(self, content: bytes, sender: Visitor) -> str:
        """Sends a file from the page. Returns the address of its preview."""
        sent = sender.send("POST", self.page + "uploads/", files={"file": ("file.csv", content)}, allow_redirects=False)
        return urlsplit(sent.headers["Location"]).path

    def results(self, number: int, **options: Any) -> bytes:
        return results_file(self.owner.get(f"{self.api}batches/{number}/sheet.csv").body, **options)

    def admit(self, member: Visitor, role: str) -> None:
        member.send("POST", "/api/v1/join/", json={"link": self.post("invitations/", json={"role": role})["link"]})

    def reach(self, status: str, batch: int) -> None:
        """Waits for the worker, and raises unless it leaves the study there."""

        def settled() -> bool:
            now = self.read()
            if now["status"] != "analysing" and (now["status"], now["current_batch"]) != (status, batch):
                raise RuntimeError(f"The study is {now['status']} at batch {now['current_batch']}")
            return now["status"] == status

        wait_for(settled)
