"""What the routes of jobs take and give."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import UploadFile
from pydantic import BaseModel, Field

from inference.service.kinds import KINDS
from webui.api.v1.shared import Asked, Flag, Level, Note, Quality, Risk, TranslationFlag

Kind = Annotated[str, Field(json_schema_extra={"enum": [*KINDS]})]


class NewJob(Asked):
    file: list[UploadFile] = Field(
        description="One or more files or zips. The other kinds than translate take one file."
    )
    kind: Kind | None = Field(None, description="Default: translate, or pipeline if one is sent.")
    pipeline: UploadFile | None = Field(None, description="Its YAML or JSON file.")
    target: list[str] = Field([], description="Languages to translate into, or that of the translations to check.")
    source: str = "auto"
    column: list[str] = Field(
        [], description="Columns to translate, or of addresses; for a check, the source and the translation."
    )
    skip_column: list[str] = Field([], description="Columns to leave. Here and in `column`, a name may hold *.")
    update: bool | None = Field(None, description="Keep what a table's NAME_LANG column has.")
    earlier: UploadFile | None = Field(None, description="A translation to update.")
    glossary: str | None = None
    quality: Quality | None = None
    replace: bool | None = None
    bilingual: bool | None = None
    pictures: bool | None = None
    pdf_to_word: bool | None = None
    context: int | Literal["document"] | None = None
    background: UploadFile | None = Field(None, description="A reference that the model sees with every segment.")
    style: str | None = None
    encoding: str | None = Field(None, pattern=r"^[\w\- ]{0,40}$")
    header_row: Annotated[int, Field(ge=0, le=2**20)] | None = Field(
        None, description="The row of a table that names its columns. With 0 they are A, B and so on."
    )
    reference: UploadFile | None = Field(None, description="For link, as a job or a node: the master list.")
    reference_column: list[str] = Field([], description="If they are not called as in the table.")
    keep: list[str] = Field([], description="For link: columns of the reference to bring across.")
    level: Level | None = None
    threshold: float | None = None


class Job(BaseModel):
    id: str
    kind: Kind
    title: str
    state: Literal["queued", "running", "interrupted", "cancelled", "failed", "done"] = Field(
        description="It is failed if any one of its files is."
    )
    created: datetime
    progress: float = Field(description="From 0 to 1.")
    flagged: int = Field(description="Rows or pairs that wait for a person.")
    error: str | None
    expires: datetime | None = Field(description="When it will be deleted. Null while it runs, or is kept.")


class NodeFigures(BaseModel):
    rows: int
    failed: int
    flagged: int
    dropped: int
    branches: dict[str, int]
    waiting: int
    seconds: float = Field(description="For which it had work.")


class JobDetail(Job):
    nodes: dict[str, NodeFigures] = Field({}, description="Of a pipeline, by id.")
    bottleneck: str | None = Field(None, description="The node that has had work for longest.")
    counts: dict[str, int]
    models: dict[str, int] = Field(description="How many segments each model made.")
    failed: list[str] = Field(description="Each file that could not be translated, with the cause.")
    notes: list[Note] = Field(description="Text that a format leaves as it is.")


class Jobs(BaseModel):
    total: int
    jobs: list[Job]


class FlaggedRow(TranslationFlag):
    row: str = Field(description="What a correction calls it.")
    place: str
    language: str
    source: str
    translation: str
    model: str | None
    risk: Risk


class Alias(BaseModel):
    name: str
    same_as: str


class DoubtfulPair(BaseModel):
    row: str = Field(description="What a correction calls it.")
    place1: str
    address1: str
    place2: str
    address2: str
    score: float
    reason: str
    choice: str | None = Field(description="Pairs that share this exclude each other: accept one at the most.")
    kept: dict[str, str] = Field(description="Of a link, the reference's columns that were asked for.")
    alias: Alias | None = Field(description="What `keep_alias` would store.")


class AddressProblem(BaseModel):
    place: str
    address: str
    reason: str


class NodeFlag(Flag):
    place: str
    node: str
    column: str
    value: str


class FlaggedRows(BaseModel):
    total: int
    rows: list[FlaggedRow | DoubtfulPair | NodeFlag | AddressProblem]


class Rows(BaseModel):
    total: int
    rows: list[FlaggedRow]


class Correction(Asked):
    row: str = Field(max_length=100)
    translation: str | None = Field(None, description="For a translation. Its own text accepts a row as it is.")
    same: bool | None = Field(None, description="For a pair of addresses.")
    undo: bool = Field(False, description="Bring back what the row was before its correction, and forget that.")
    keep_alias: bool = Field(False, description="With `same`: store the pair's alias, for other rows of later jobs.")


class Corrections(Asked):
    corrections: list[Correction] = Field(min_length=1, max_length=10_000)
