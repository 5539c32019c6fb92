"""Pipelines: their schema, and checking one. One is run as a job."""

from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from inference.pipelines.graph.checks import NamedColumns
from inference.pipelines.graph.problems import GraphError
from inference.pipelines.graph.reading import read_graph
from inference.pipelines.graph.schema import graph_schema
from webui.api.calls import service_of
from webui.api.v1.shared import Asked
from webui.http.bodies import JsonRoute

router = APIRouter(prefix="/api/v1/pipelines", tags=["Pipelines"], route_class=JsonRoute)


class Check(Asked):
    pipeline: str = Field(description="The text of its YAML or JSON file.")
    columns: list[str] | None = Field(None, max_length=20_000, description="Those of the table that it is for.")


class LineProblem(BaseModel):
    line: int
    message: str


class Checked(BaseModel):
    problems: list[LineProblem]
    adds: list[str] = Field(description="The columns that it writes, if it has no problem.")


@router.get("/schema")
def pipeline_schema(request: Request) -> dict[str, Any]:
    """The JSON Schema of a pipeline's file, with this server's plug-ins."""
    return graph_schema(kind.node_class for kind in service_of(request).catalogue.kinds().values())


@router.post("/check", response_model=Checked)
def check_pipeline(asked: Check, request: Request) -> object:
    """To run one, send it to /api/v1/jobs in the field `pipeline`."""
    service, columns = service_of(request), None if asked.columns is None else NamedColumns(asked.columns)
    try:
        return {
            "problems": [],
            "adds": read_graph(asked.pipeline, service.catalogue, service.permits, columns).shown,
        }
    except GraphError as error:
        return {
            "problems": [{"line": problem.line, "message": problem.message} for problem in error.problems],
            "adds": [],
        }
