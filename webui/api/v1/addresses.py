"""Matching and parsing addresses."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field
from pydantic_core import to_json

from webui.api.calls import service_of, workspace_of
from webui.api.v1.shared import Asked, Level
from webui.http.bodies import JsonRoute, described, parse_json

router = APIRouter(tags=["Addresses"], route_class=JsonRoute)


class AddressPair(BaseModel):
    address1: str = Field(examples=["北京市朝阳区望京SOHO塔1"])
    address2: str = Field(examples=["北京朝阳望京SOHO T1"])


class MatchOne(AddressPair):
    level: Level | None = None


class MatchMany(Asked):
    pairs: list[AddressPair]
    level: Level | None = None


class Match(BaseModel):
    score: float
    verdict: Literal["exact", "partial", "different"]
    reason: str


class Matches(BaseModel):
    matches: list[Match]


class ParseMany(Asked):
    addresses: list[str] = Field(examples=[["杭州市西湖区青禾苑3栋2单元501室"]])


class Parts(BaseModel):
    address: str
    province: str | None
    city: str | None
    district: str | None
    town: str | None
    road: str | None
    number: str | None
    place: str | None
    building: str | None
    unit: str | None
    floor: str | None
    room: str | None
    recipient: str | None
    phone: str | None
    candidates: list[str] = Field(description="The divisions that are meant, where the text leaves that open.")
    adcode: str | None = Field(description="The six digits of its narrowest known division.")
    english: str | None = Field(description="A label for a courier abroad, from the room up to the province.")
    problem: str | None = Field(description="Why this is no address, if it is none.")


class Parsed(BaseModel):
    addresses: list[Parts]


@router.post("/match", response_model=Match, openapi_extra=described(MatchOne))
async def match_one_pair(request: Request) -> Response:
    # FastAPI's own reading and writing would take as long as the matching.
    asked = MatchOne.model_validate(parse_json(await request.body()))
    (match,) = await service_of(request).match(workspace_of(request), [(asked.address1, asked.address2)], asked.level)
    answer = {"score": match.score, "verdict": match.verdict, "reason": str(match.reason)}
    return Response(to_json(answer), media_type="application/json")


@router.post("/api/v1/match", response_model=Matches)
async def match_pairs(asked: MatchMany, request: Request) -> object:
    """A match for each pair, in order."""
    pairs = [(pair.address1, pair.address2) for pair in asked.pairs]
    return {"matches": await service_of(request).match(workspace_of(request), pairs, asked.level)}


@router.post("/api/v1/parse", response_model=Parsed)
async def parse_addresses(asked: ParseMany, request: Request) -> object:
    return {"addresses": await service_of(request).parse(asked.addresses)}
