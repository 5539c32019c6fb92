"""A new kind of job is a plan, a job, and a line in the table. Every way in then knows it."""

from dataclasses import dataclass

from inference.jobs.data import JobData
from inference.jobs.job import Job
from inference.jobs.plan import Plan
from inference.service.kinds import KINDS
from inference.store.job.files import ORIGINAL
from tests.support.addresses import duiyi
from tests.support.servers import finished, scripted_server, submit


@dataclass(frozen=True, kw_only=True)
class ShoutPlan(Plan):
    SETTINGS = ()
    label = "Shout"

    @classmethod
    def requested(cls, request, settings):
        return cls(kind="shout", settings={})


class ShoutData(JobData):
    plan_class = ShoutPlan


class ShoutJob(Job):
    plan_class, data_class, has_begun = ShoutPlan, ShoutData, False

    @classmethod
    def accept(cls, plan, uploads, repository, runtime):
        return plan

    def _work(self, tracker):
        tracker.progress.total = self.data.files.size(1, ORIGINAL)
        return []

    def counts(self):
        return {"bytes": self.data.progress.total}

    def flagged(self, start, count):
        return 1, [{"place": "1", "node": "", "column": "", "code": "loud", "reason": "Too <loud>.", "value": ""}]

    def findings(self, most):
        return []

    def _result_name(self):
        return "shouted.txt"

    def _write_result(self, file, name, *, in_chinese):
        file.write(self.data.files.read(1, ORIGINAL).upper())


def test_a_fourth_kind_runs_shows_and_downloads(own_home, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(KINDS, "shout", ShoutJob)
    with scripted_server(own_home) as server:
        job = submit(server.http, "a.txt", b"red cup", kind="shout")
        assert finished(server.http, job)["counts"] == {"bytes": 7}
        assert server.http.get(f"/api/v1/jobs/{job}/download").content == b"RED CUP"
        page = server.http.post("/page/jobs", json={"action": "show", "job": job}, headers={"X-Duiyi-Page": "1"})
        assert "Shout" in page.json()["regions"]["head"] and "Too &lt;loud&gt;." in page.json()["regions"]["rows"]
        unknown = server.http.post("/api/v1/jobs", files={"file": ("a.txt", b"a")}, data={"kind": "whisper"})
        assert unknown.status_code == 422 and "translate, check, dedupe" in unknown.text
    assert duiyi("jobs", "list") == duiyi("jobs", "download", job, "-o", tmp_path) == 0
    assert "shout" in capsys.readouterr().out and (tmp_path / "shouted.txt").read_text() == "RED CUP"
