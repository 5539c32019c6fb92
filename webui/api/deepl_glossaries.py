"""DeepL's routes for glossaries. One of v2 has one pair of languages, and one of v3 has several."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel, Field

from inference.core.errors import InputError, NotFound
from inference.core.languages import known_language
from inference.core.pair import Pair
from inference.formats.pairs.entries import read_entries
from inference.jobs.translate.terminology import checked_pairs
from inference.service.glossaries import UserGlossaries
from webui.api.calls import profile_of, workspace_of
from webui.api.deepl_languages import code_of
from webui.http.bodies import described, parameters

router = APIRouter(tags=["DeepL"])


async def _store(request: Request) -> UserGlossaries:
    return workspace_of(request).glossaries


async def _values(request: Request) -> dict[str, Any]:
    return await parameters(request)


Store = Annotated[UserGlossaries, Depends(_store)]
Values = Annotated[dict[str, Any], Depends(_values)]


class Languages(BaseModel):
    source_lang: str = Field(max_length=50, examples=["EN"])
    target_lang: str = Field(max_length=50, examples=["DE"])

    @property
    def codes(self) -> tuple[str, str]:
        return known_language(self.source_lang).code, known_language(self.target_lang).code


class Entries(Languages):
    entries: str = Field(examples=["cutting board\tSchneidebrett"])
    entries_format: Literal["tsv", "csv"] = "tsv"

    @property
    def terms(self) -> list[Pair]:
        return checked_pairs(read_entries(self.entries, *self.codes, is_csv=self.entries_format == "csv"))


class NewBilingual(Entries):
    name: str = Field(min_length=1, max_length=250)


class Multilingual(BaseModel):
    name: str = Field("", max_length=250)
    dictionaries: list[Entries] = []

    @property
    def terms(self) -> list[Pair]:
        return [term for dictionary in self.dictionaries for term in dictionary.terms]


def _dictionary(source: str, target: str, size: int) -> dict[str, Any]:
    return {"source_lang": source.lower(), "target_lang": target.lower(), "entry_count": size}


def _multilingual(store: UserGlossaries, glossary_id: str) -> dict[str, Any]:
    glossary = store.get(glossary_id)
    return {
        "glossary_id": glossary.id,
        "name": glossary.name,
        # The client insists on the fraction of a second.
        "creation_time": datetime.fromtimestamp(glossary.created, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        "dictionaries": [_dictionary(*dictionary) for dictionary in store.dictionaries(glossary_id)],
    }


def _bilingual(store: UserGlossaries, glossary_id: str) -> dict[str, Any] | None:
    found = _multilingual(store, glossary_id)
    dictionaries = found.pop("dictionaries")
    return {**found, **dictionaries[0], "ready": True} if len(dictionaries) == 1 else None


def _require_dictionary(store: UserGlossaries, glossary_id: str, values: dict[str, Any]) -> tuple[str, str]:
    codes = Languages.model_validate(values).codes
    if codes not in [dictionary[:2] for dictionary in store.dictionaries(store.get(glossary_id).id)]:
        raise NotFound("The glossary has no terms for these languages.")
    return codes


def _tsv(store: UserGlossaries, glossary_id: str, codes: tuple[str, str] | None = None) -> str:
    terms = store.terms(glossary_id)
    return "\n".join(f"{term.source}\t{term.target or term.source}" for term in terms if codes in (None, term[:2]))


@router.get("/v2/glossary-language-pairs")
async def glossary_language_pairs(request: Request) -> dict[str, Any]:
    profile = profile_of(request)
    sources, targets = (
        sorted({code_of(code).lower() for code in codes}) for codes in (profile.sources, profile.targets)
    )
    pairs = [{"source_lang": one, "target_lang": other} for one in sources for other in targets if one != other]
    return {"supported_languages": pairs}


@router.post("/v2/glossaries", status_code=201, openapi_extra=described(NewBilingual))
def create_bilingual_glossary(store: Store, values: Values) -> dict[str, Any]:
    asked = NewBilingual.model_validate(values)
    return get_bilingual_glossary(store.create(asked.name, asked.terms), store)


@router.get("/v2/glossaries")
def list_bilingual_glossaries(store: Store) -> dict[str, Any]:
    return {"glossaries": list(filter(None, (_bilingual(store, glossary.id) for glossary in store.all())))}


@router.get("/v2/glossaries/{glossary_id}")
def get_bilingual_glossary(glossary_id: str, store: Store) -> dict[str, Any]:
    if not (found := _bilingual(store, glossary_id)):
        raise InputError("This glossary does not have exactly one pair of languages. Use /v3/glossaries.")
    return found


@router.get("/v2/glossaries/{glossary_id}/entries", response_class=Response)
def get_bilingual_entries(glossary_id: str, store: Store) -> Response:
    get_bilingual_glossary(glossary_id, store)
    return Response(_tsv(store, glossary_id), media_type="text/tab-separated-values")


@router.delete("/v3/glossaries/{glossary_id}", status_code=204)
@router.delete("/v2/glossaries/{glossary_id}", status_code=204)
def delete_deepl_glossary(glossary_id: str, store: Store) -> None:
    store.delete(glossary_id)


@router.post("/v3/glossaries", status_code=201, openapi_extra=described(Multilingual))
def create_multilingual_glossary(store: Store, values: Values) -> dict[str, Any]:
    asked = Multilingual.model_validate(values)
    if not asked.name or not asked.dictionaries:
        raise InputError("A glossary needs a name and a dictionary.")
    return _multilingual(store, store.create(asked.name, asked.terms))


@router.get("/v3/glossaries")
def list_multilingual_glossaries(store: Store) -> dict[str, Any]:
    return {"glossaries": [_multilingual(store, glossary.id) for glossary in store.all()]}


@router.get("/v3/glossaries/{glossary_id}")
def get_multilingual_glossary(glossary_id: str, store: Store) -> dict[str, Any]:
    return _multilingual(store, glossary_id)


@router.patch("/v3/glossaries/{glossary_id}", openapi_extra=described(Multilingual))
def update_multilingual_glossary(glossary_id: str, store: Store, values: Values) -> dict[str, Any]:
    asked = Multilingual.model_validate(values)
    store.change(glossary_id, asked.name, asked.terms)
    return _multilingual(store, glossary_id)


@router.get("/v3/glossaries/{glossary_id}/entries")
def get_dictionary(glossary_id: str, store: Store, values: Values) -> dict[str, Any]:
    """Name it by `source_lang` and `target_lang`."""
    codes = _require_dictionary(store, glossary_id, values)
    entries = {"entries": _tsv(store, glossary_id, codes), "entries_format": "tsv"}
    return {"dictionaries": [{"source_lang": codes[0].lower(), "target_lang": codes[1].lower(), **entries}]}


@router.put("/v3/glossaries/{glossary_id}/dictionaries", openapi_extra=described(Entries))
def replace_dictionary(glossary_id: str, store: Store, values: Values) -> dict[str, Any]:
    asked = Entries.model_validate(values)
    store.change(glossary_id, add=(terms := asked.terms), drop=[asked.codes])
    return _dictionary(*asked.codes, len({term.source for term in terms}))


@router.delete("/v3/glossaries/{glossary_id}/dictionaries", status_code=204)
def delete_dictionary(glossary_id: str, store: Store, values: Values) -> None:
    """Name it by `source_lang` and `target_lang`."""
    store.change(glossary_id, drop=[_require_dictionary(store, glossary_id, values)])
