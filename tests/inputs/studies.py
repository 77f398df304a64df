"""One study at each stage, with text of the test's choosing wherever a user can put any."""

import csv
import io

from django.core.files.uploadedfile import SimpleUploadedFile

from experiments_app.services.work import worker
from tests.remote import parse
from tests.studies import spent


def table(rows):
    file = io.StringIO()
    csv.writer(file).writerows(rows)
    return file.getvalue().encode()


class Worded:
    """`line` goes in the design, which takes one line. `text` goes in reasons, cells and the names of files."""

    def __init__(self, api, line, text):
        self.api, self.line, self.text, self.path = api, line, text, "/api/v1/studies/"
        self.headers = {role: f"{line} {role}" for role in ("id", "stratum", "cluster", "covariate", "carried")}
        self.id = self.post("", **self.design())["id"]
        self.path, self.page = f"{self.path}{self.id}/", f"/studies/{self.id}/"
        units = [[f"{text}{n}", f"{text}{n // 2 % 2}", f"{text}{n // 2}", n % 7, text] for n in range(80)]
        self.send("roster/", [self.headers.values(), *units])

    def design(self):
        line, (key, stratum, cluster, covariate, carried) = self.line, self.headers.values()
        return {
            "name": line,
            "factors": [{"name": "price", "unit": line, "low": 1, "high": 10, "step": 1}],
            "outcomes": [{"name": "spent", "unit": line}],
            "control": {"treatment": {"price": 0}},
            "constraints": ["price<10"],
            "budget": {"cost": "price", "total": 1000, "unit": line},
            "roster": {
                "id": key,
                "stratum": stratum,
                "cluster": cluster,
                "covariates": [covariate],
                "carry": [carried],
            },
            "tolerance": 3,
            "batches": [16, 16],
            "seed": 1,
        }

    def _done(self, response):
        assert response.status_code < 300, response.content
        worker.run_owed_jobs()
        return response.json()

    def post(self, ending, **body):
        return self._done(self.api.post(self.path + ending, body, format="json"))

    def file(self, rows):
        return SimpleUploadedFile(self.text.replace("/", "").replace("\n", "").replace("\r", "") + ".csv", table(rows))

    def send(self, ending, rows, **fields):
        return self._done(self.api.post(self.path + ending, {"file": self.file(rows), **fields}))

    def answers(self, number):
        sheet = parse(self.api.get(f"{self.path}batches/{number}/sheet.csv").getvalue())
        return [["assignment_id", "spent"], *([row["assignment_id"], spent(row)] for row in sheet)]

    def hold(self, client, purpose, rows):
        """The address of a file's preview."""
        return client.post(f"{self.page}uploads/", {"file": self.file(rows), "purpose": purpose}).url

    def rehearse(self, client):
        """Each step gives the addresses of any previews that no page links to."""
        self.send("pilot/", [["price", "spent"], *([1 + n % 10, 10 + n % 7] for n in range(20))])
        self.post("rehearsals/", level=20, spread=2, effect=4, studies=2)
        text = self.text
        return [
            self.hold(client, "roster", [[*self.headers.values(), text], [text, text, text, text, text, text]]),
            self.hold(client, "pilot", [["price", "spent", text], [1, text, text], [2, 3, text]]),
        ]

    def reach_batch_2(self, client):
        text = self.text
        self.post("launch/")
        self.send("uploads/", self.answers(1))
        self.post("amendments/", reason=text, changes={"batches": [16, 16, 8]})
        self.post("batches/2/void/", reason=text, not_fielded=True)
        _, *rows = self.answers(2)
        mistake = self.send("uploads/", [["assignment_id", "spent"], rows[0]])
        self.post(f"uploads/{mistake['id']}/retract/", reason=text)
        self.send("uploads/", [["assignment_id", "spent"], rows[1]])
        return [
            self.hold(client, "results", [["assignment_id", "spent"], *rows[2:6], [rows[6][0], text], [text, 1]]),
            self.hold(client, "results", [["assignment_id", text, f"{text}2"], *([*row, text] for row in rows)]),
        ]

    def finish(self, client):
        self.send("uploads/", self.answers(2)[:-1])
        self.post("finish/", reason=self.text)
        assert self.api.get(self.path).json()["status"] == "finished"
        return []

    @property
    def steps(self):
        return [self.rehearse, self.reach_batch_2, self.finish]
