"""A client of the API, in the test's own process."""

from django.core.files.uploadedfile import SimpleUploadedFile

from experiments_app.services.work import worker
from tests.remote import parse
from tests.studies import DESIGN, results


class Client:
    """One study. The worker runs after every call."""

    def __init__(self, api, **changes):
        self.api, self.url = api, "/api/v1/studies/"
        self.url += self.post("", 201, **{k: v for k, v in (DESIGN | changes).items() if v is not None})["id"] + "/"

    def _done(self, response, expect):
        assert response.status_code == expect, response.content
        worker.run_owed_jobs()
        return response.json()

    def post(self, ending, expect=200, **body):
        return self._done(self.api.post(self.url + ending, body, format="json"), expect)

    def send(self, ending, content, expect=201, **fields):
        return self._done(
            self.api.post(self.url + ending, {"file": SimpleUploadedFile("a", content), **fields}), expect
        )

    def get(self, ending=""):
        return self.api.get(self.url + ending).json()

    def table(self, ending):
        return parse(self.api.get(self.url + ending).getvalue())

    def sheet(self, number=None):
        return self.table(f"batches/{number or self.get()['current_batch']}/sheet.csv")

    def play(self):
        return self.send("uploads/", results(self.sheet()))

    @property
    def state(self):
        return (study := self.get())["status"], study["current_batch"]
