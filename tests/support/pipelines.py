"""Short ways to write and run pipelines, and a plug-in whose nodes misbehave on request."""

import csv
import io
import json
from pathlib import Path
from types import SimpleNamespace

from inference.core.settings import load_settings
from inference.jobs.uploads import Upload
from inference.pipelines import results
from inference.pipelines.plan import PipelinePlan
from tests.support.scripted import workspace_on

PLUGINS = Path(__file__).parent / "plugins"
# The nodes that run in this process write down what they do here, and wait for what it holds.
watch = SimpleNamespace(batches=[], before_batch=None)


def graph(*nodes, edges=None, **others):
    """A node is (id, type, options), and an edge (from, to, when, times)."""
    data = {"version": 1, "nodes": [{"id": name, "type": kind, **options} for name, kind, options in nodes], **others}
    if edges is not None:
        keys = ("from", "to", "when", "times")
        data["edges"] = [{key: value for key, value in zip(keys, edge, strict=False) if value} for edge in edges]
    return json.dumps(data, indent=1)


def table(values, *names):
    output = io.StringIO()
    csv.writer(output).writerows([names or ["text"], *(value if names else [value] for value in values)])
    return output.getvalue().encode()


def run(text, data, name="in.csv", *, reference=None, out=None, translator=None, show=None, **options):
    settings = load_settings({"plugins": PLUGINS, **options})
    inputs = [Upload(Path(name), data), *[Upload(Path("master.csv"), reference)] * bool(reference)]
    plan = PipelinePlan.new(settings, text, Path("pipeline.yaml"))
    with workspace_on(translator, settings) as workspace, workspace.open(workspace.submit(plan, inputs)) as job:
        job.run(show)
        out = out or results.usual_name(job.data)
        results.write(job.data, output := io.BytesIO(), out)
        result = SimpleNamespace(id=job.id, data=output.getvalue(), **json.loads(job.report_json()))
    if out.endswith(".csv"):
        result.table = list(csv.DictReader(io.StringIO(result.data.decode("utf-8-sig"), newline="")))
        result.column = lambda column: [row[column] for row in result.table]
    result.flags = [(flag["place"], flag["node"], flag["code"]) for flag in result.flagged]
    return result
