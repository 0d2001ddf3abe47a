"""Jobs that run side by side share the cores."""

from contextlib import nullcontext

from prodsys import limits
from prodsys.batch import run_batch, worker_main
from prodsys.batch.worker_process import WorkerProcess
from prodsys.report.report import Report


def test_each_local_job_gets_its_share(monkeypatch):
    """The jobs run in this process, on a machine that seems to have seven cores."""

    def run(_, job, *__):
        outcome = worker_main._outcome(job, [])
        shares.append(limits.cores())
        return outcome

    monkeypatch.setattr("psutil.Process.cpu_affinity", lambda _: range(7), raising=False)
    monkeypatch.setattr(limits.cgroups, "cpu_quota", lambda: 8)
    monkeypatch.setattr(limits, "_jobs_at_once", 1)
    monkeypatch.setattr(WorkerProcess, "run", run)
    monkeypatch.setattr(worker_main, "instead_of_disk", lambda _: nullcontext())
    monkeypatch.setattr(worker_main, "report_of", lambda *_: Report(0, {}, ""))
    for jobs, files, share in (1, 2, 7), (2, 3, 3), (5, 3, 2), (9, 9, 1):
        shares = []
        list(run_batch(["plan", "domain"], [f"p{number}" for number in range(files)], jobs=jobs))
        assert shares == [share] * files
