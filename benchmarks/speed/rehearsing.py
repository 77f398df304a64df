"""The same rehearsal on one worker and on two."""

from functools import partial

from .installations import Installation
from .measures import Recorder
from .studies import Study, design, wait_for

ONE_PROCESS = ("--concurrency", "1")
ON_ONE, ON_TWO = "rehearsal on one worker", "rehearsal on two workers"
GUESS = {"level": 1200, "spread": 200, "effect": 300}
BATCH = 500
STUDIES, STUDIES_TO_WARM_UP = 60, 4


def rehearse(study: Study, studies: int) -> None:
    study.post("rehearsals/", json=GUESS | {"studies": studies})
    wait_for(lambda: study.read("rehearsals/")[-1]["status"] != "running")
    if (last := study.read("rehearsals/")[-1])["status"] != "done":
        raise RuntimeError(last["error"])


def time_workers(recorder: Recorder, installation: Installation) -> None:
    """The installation starts with one worker of one process."""
    study = Study(installation.sign_in(1)[0], design(BATCH))
    rehearse(study, STUDIES_TO_WARM_UP)
    recorder.step("API", ON_ONE, partial(rehearse, study, STUDIES))
    with installation.worker(*ONE_PROCESS):
        rehearse(study, STUDIES_TO_WARM_UP)
        recorder.step("API", ON_TWO, partial(rehearse, study, STUDIES))
