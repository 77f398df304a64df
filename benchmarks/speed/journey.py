"""One study from its draft to its deletion, with each feature timed on the way."""

import math
from dataclasses import dataclass
from functools import partial

from . import floors, pages
from .installations import Installation, command
from .measures import Recorder, median, timed
from .studies import ROSTER, Study, design, roster_file, wait_for
from .visitors import Visitor

UPLOAD, UPLOAD_FLOOR = "upload until the next sheet", "floor of the upload"
SHEET, DATA = "study/batches/1/sheet.csv", "study/data.csv"
FLOOR_SIZE = 100_000  # the upload's target is set here, and on PostgreSQL a larger floor takes minutes


def warm_up(owner: Visitor) -> Study:
    """So that no measure pays for a server's first imports."""
    study = Study(owner, design(200))
    study.post("launch/")
    study.upload(study.results(1))
    study.reach("collecting", 2)
    return study


@dataclass
class Journey:
    recorder: Recorder
    installation: Installation
    owner: Visitor
    field: Visitor

    def run(self) -> None:
        parts = self.recorder.parts
        self.study = Study(self.owner, design(self.recorder.size, self.recorder.study))
        self.study.admit(self.field, "field")
        self.launch()
        self.first_batch()
        if "features" in parts and self.is_thorough():
            self.change_of_plan()
        if "downloads" in parts:
            self.downloads()
        if "pages" in parts:
            self.pages_while_collecting()
        if "features" not in parts:
            return
        if self.recorder.study == ROSTER and not self.is_thorough():
            self.recorder.results.skipped.add(self.recorder.key("", "the second batch and all that follows"))
        else:
            self.second_batch()
            self.report()
            self.keeping()

    def is_thorough(self) -> bool:
        return self.recorder.size <= FLOOR_SIZE or self.recorder.patience == math.inf

    def launch(self) -> None:
        recorder, study = self.recorder, self.study
        if recorder.study == ROSTER:
            units = roster_file(2 * recorder.size)
            recorder.step("API", "add a roster for both batches", partial(study.upload, units, "roster/"))
        if "pages" in recorder.parts:
            pages.time_pages(recorder, self.owner, "owner", "draft", pages.parts_of(self.installation, study))
        recorder.step("API", "launch", partial(study.post, "launch/"))

    def first_batch(self) -> None:
        recorder, content = self.recorder, self.study.results(1)

        def upload() -> None:
            stored = timed(partial(self.study.upload, content))
            decided = timed(partial(self.study.reach, "collecting", 2))
            recorder.note("API", "… of which the upload", stored)
            recorder.note("API", "… of which the decision and sheet", decided)

        recorder.step("API", UPLOAD, upload)
        if self.is_thorough():
            with recorder.surviving("floor", UPLOAD_FLOOR):
                recorder.note("floor", UPLOAD_FLOOR, median(partial(floors.insertion, self.installation, content), 1))

    def change_of_plan(self) -> None:
        recorder, study, reason = self.recorder, self.study, {"reason": "Timed"}

        def void() -> None:
            study.post("batches/2/void/", json=reason | {"not_fielded": True})
            study.reach("collecting", 2)

        amend = partial(study.post, "amendments/", json=reason | {"changes": {"name": "Incentive, amended"}})
        recorder.attempt("API", "amend the design", amend)
        recorder.step("API", "void a sheet until its replacement", void)

    def downloads(self) -> None:
        recorder, study = self.recorder, self.study
        for name in (SHEET, DATA):
            address = name.replace("study/", study.page)
            recorder.attempt("page", f"download {name}", partial(pages.download, self.owner, address))
            if not self.is_thorough():
                continue
            floor = partial(floors.writing, self.installation, study.id, name == DATA, recorder.study == ROSTER)
            with recorder.surviving("floor", f"floor of {name}"):
                recorder.note("floor", f"floor of {name}", median(floor))

    def pages_while_collecting(self) -> None:
        """Each member has sent a few results for batch 2, and has a few more waiting at their preview."""
        study, few = self.study, 20 / self.recorder.size
        header, *rows = study.results(2, share=few).splitlines(keepends=True)
        for at, (role, member) in enumerate({"owner": self.owner, "field": self.field}.items()):
            sent, waiting = (b"".join([header, *rows[start::4]]) for start in (at, at + 2))
            member.send("POST", study.api + "uploads/", files={"file": ("file.csv", sent)})
            parts = pages.parts_of(self.installation, study)
            parts["file_id"] = [study.hand_in(waiting, member).split("/")[-2]]
            pages.time_pages(self.recorder, member, role, "collecting", parts)
        with self.recorder.surviving("page", pages.WITH_CHARTS):
            pages.time_with_charts(self.recorder, study)

    def second_batch(self) -> None:
        """One row in twenty never answers."""
        recorder, study = self.recorder, self.study
        content, corrected = study.results(2, share=0.95), study.results(2, share=0.01, seed=1)
        addresses = []

        def preview() -> None:
            addresses.append(study.hand_in(content, self.owner))
            self.owner.get(addresses[0] + "?now")

        def confirm() -> None:
            landed = self.owner.send("POST", addresses[0] + "confirm/", data={"now": "", "replace": ""})
            if not landed.url.endswith(study.page):
                raise RuntimeError("The file was not saved")

        def close() -> None:
            if study.post("batches/2/close/")["status"] == "review":
                raise RuntimeError("The batch was held for review")
            study.reach("finished", 2)

        recorder.step("page", "upload 95% of a batch: preview", preview)
        recorder.step("page", "upload 95% of a batch: confirm", confirm)
        if recorder.attempt("API", "correct 1% of a batch", partial(study.upload, corrected, replace=True)):
            retract = f"uploads/{study.read('uploads/')[-1]['id']}/retract/"
            recorder.attempt("API", "retract the correction", partial(study.post, retract, json={"reason": "Wrong"}))
        recorder.step("API", "close until the final report", close)

    def report(self) -> None:
        recorder, study = self.recorder, self.study
        recorder.step("API", "report details", partial(wait_for, lambda: study.read("report/details/")["details"]))
        what_if = partial(study.post, "report/what-if/", json={"formula": "spent - 2 * incentive"})
        recorder.attempt("API", "what if", partial(median, what_if))
        parts = pages.parts_of(self.installation, study)
        if "pages" in recorder.parts:
            pages.time_pages(recorder, self.owner, "owner", "finished", parts)
        pages.time_files(recorder, study, parts, [SHEET, DATA, "study/bundle.zip"])

    def keeping(self) -> None:
        recorder, study, place = self.recorder, self.study, self.installation.web
        bundle = place.folder / "bundle.zip"

        def download() -> object:
            answer = self.owner.get(study.page + "bundle.zip")
            bundle.write_bytes(answer.body)
            return answer.measure

        def restore() -> None:
            self.owner.send("POST", "/api/v1/bundles/", files={"file": ("bundle.zip", bundle.read_bytes())})

        if recorder.if_quick("page", "download study/bundle.zip", download):
            recorder.if_quick("command", "blin verify", partial(command, place, "verify", bundle))
            recorder.if_quick("API", "import a bundle", restore)
        if recorder.study == ROSTER:
            recorder.if_quick(
                "API", "erase a participant", partial(study.post, "erase/", json={"participant": "H10000007"})
            )
        recorder.attempt("API", "archive", partial(study.post, "archive/"))


def back_up(recorder: Recorder, installation: Installation) -> None:
    """Of everything that the journeys left."""
    place = installation.web
    if recorder.if_quick("command", "blin backup", partial(command, place, "backup", "backup.zip")):
        restore = partial(command, place, "restore", "backup.zip", **installation.empty_database())
        recorder.if_quick("command", "blin restore", restore)
