"""Glossaries: the default one, which always applies, and named ones, which a request asks for by id."""

from collections.abc import Sequence

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from inference.core.errors import InputError
from inference.core.languages import known_language
from inference.core.pair import Pair
from inference.jobs.translate.terminology import checked_pairs
from inference.service.workspace import STORED_GLOSSARY, Workspace
from inference.store.pairs import Terms
from webui.api.bodies import JsonRoute
from webui.api.calls import workspace_of
from webui.api.v1.shared import Asked

router = APIRouter(prefix="/api/v1/glossaries", tags=["Glossaries"], route_class=JsonRoute)


class Term(Asked):
    source: str = Field(examples=["cutting board"])
    target: str = Field("", description="Empty for a name that is never translated.", examples=["Schneidebrett"])
    source_language: str = Field("", max_length=50, description="Empty for any.", examples=["en"])
    target_language: str = Field("", max_length=50, examples=["de"])


class Change(Asked):
    name: str = Field("", max_length=250)
    terms: list[Term] = Field([])


class NewGlossary(Change):
    name: str = Field(min_length=1, max_length=250)


class Summary(BaseModel):
    id: str
    name: str
    size: int


class Glossary(Summary):
    terms: list[Term]


class Glossaries(BaseModel):
    glossaries: list[Summary]


def _pairs(terms: Sequence[Term]) -> list[Pair]:
    def code(name: str) -> str:
        return known_language(name).code if name not in ("", "auto") else ""

    pairs = [Pair(code(own.source_language), code(own.target_language), own.source, own.target) for own in terms]
    checked = checked_pairs(pairs) if pairs else []
    if len(checked) < len(pairs):
        raise InputError("A term's source is empty.")
    return checked


def _summary(workspace: Workspace, glossary: str) -> Summary:
    if glossary == STORED_GLOSSARY:
        return Summary(id=glossary, name=glossary, size=Terms(workspace.desk.home).search("", 0, 0)[0])
    size = sum(own.size for own in workspace.glossaries.dictionaries(glossary))
    return Summary(id=glossary, name=workspace.glossaries.get(glossary).name, size=size)


@router.get("")
def list_glossaries(request: Request) -> Glossaries:
    workspace = workspace_of(request)
    ids = [STORED_GLOSSARY, *(own.id for own in workspace.glossaries.all())]
    return Glossaries(glossaries=[_summary(workspace, own) for own in ids])


@router.post("", status_code=201)
def create_glossary(asked: NewGlossary, request: Request) -> Summary:
    workspace = workspace_of(request)
    return _summary(workspace, workspace.glossaries.create(asked.name, _pairs(asked.terms)))


@router.get("/{glossary_id}", response_model=Glossary)
def get_glossary(glossary_id: str, request: Request) -> object:
    workspace = workspace_of(request)
    summary, is_stored = _summary(workspace, glossary_id), glossary_id == STORED_GLOSSARY
    terms = Terms(workspace.desk.home).all() if is_stored else workspace.glossaries.terms(glossary_id)
    return {**summary.model_dump(), "terms": [term._asdict() for term in terms]}


@router.patch("/{glossary_id}")
def add_terms(glossary_id: str, asked: Change, request: Request) -> Summary:
    """Each term replaces the one with its source and languages. The others stay."""
    workspace = workspace_of(request)
    if glossary_id == STORED_GLOSSARY:
        Terms(workspace.desk.home).save(_pairs(asked.terms))
    else:
        workspace.glossaries.change(glossary_id, asked.name, _pairs(asked.terms))
    return _summary(workspace, glossary_id)


@router.put("/{glossary_id}")
def replace_terms(glossary_id: str, asked: Change, request: Request) -> Summary:
    """These terms take the place of all that it has."""
    workspace, store = workspace_of(request), workspace_of(request).glossaries
    if "terms" not in asked.model_fields_set:
        raise InputError("Give terms. An empty list removes them all.")
    if glossary_id == STORED_GLOSSARY:
        Terms(workspace.desk.home).replace_all(_pairs(asked.terms))
    else:
        store.change(glossary_id, asked.name, _pairs(asked.terms), [own[:2] for own in store.dictionaries(glossary_id)])
    return _summary(workspace, glossary_id)


@router.delete("/{glossary_id}", status_code=204)
def delete_glossary(glossary_id: str, request: Request) -> None:
    if glossary_id == STORED_GLOSSARY:
        raise InputError("The default glossary cannot be deleted. To empty it, PUT an empty list of terms.")
    workspace_of(request).glossaries.delete(glossary_id)
