"""Glossaries: the default one, which always applies, and named ones, which a request asks for by id."""

from collections.abc import Sequence

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from inference.core.errors import InputError
from inference.core.languages import known_language
from inference.core.pair import Pair
from inference.jobs.translate.terminology import checked_pairs
from inference.service.glossaries import UserGlossaries
from webui.api.calls import workspace_of
from webui.api.v1.shared import Asked
from webui.http.bodies import JsonRoute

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

    pairs = [Pair(code(term.source_language), code(term.target_language), term.source, term.target) for term in terms]
    checked = checked_pairs(pairs) if pairs else []
    if len(checked) < len(pairs):
        raise InputError("A term's source is empty.")
    return checked


def _summary(glossaries: UserGlossaries, glossary_id: str) -> Summary:
    return Summary(**glossaries.summary(glossary_id)._asdict())


@router.get("")
def list_glossaries(request: Request) -> Glossaries:
    summaries = workspace_of(request).glossaries.summaries()
    return Glossaries(glossaries=[Summary(**summary._asdict()) for summary in summaries])


@router.post("", status_code=201)
def create_glossary(asked: NewGlossary, request: Request) -> Summary:
    glossaries = workspace_of(request).glossaries
    return _summary(glossaries, glossaries.create(asked.name, _pairs(asked.terms)))


@router.get("/{glossary_id}", response_model=Glossary)
def get_glossary(glossary_id: str, request: Request) -> object:
    glossaries = workspace_of(request).glossaries
    summary = glossaries.summary(glossary_id)._asdict()
    return {**summary, "terms": [term._asdict() for term in glossaries.terms_of(glossary_id)]}


@router.patch("/{glossary_id}")
def add_terms(glossary_id: str, asked: Change, request: Request) -> Summary:
    """Each term replaces the one with its source and languages. The others stay."""
    glossaries = workspace_of(request).glossaries
    glossaries.add_terms(glossary_id, asked.name, _pairs(asked.terms))
    return _summary(glossaries, glossary_id)


@router.put("/{glossary_id}")
def replace_terms(glossary_id: str, asked: Change, request: Request) -> Summary:
    """These terms take the place of all that it has."""
    if "terms" not in asked.model_fields_set:
        raise InputError("Give terms. An empty list removes them all.")
    glossaries = workspace_of(request).glossaries
    glossaries.replace_terms(glossary_id, asked.name, _pairs(asked.terms))
    return _summary(glossaries, glossary_id)


@router.delete("/{glossary_id}", status_code=204)
def delete_glossary(glossary_id: str, request: Request) -> None:
    workspace_of(request).glossaries.remove(glossary_id)
