"""A user's glossaries by id: the named ones, and the stored one, which always applies."""

from collections.abc import Sequence
from typing import NamedTuple

from inference.core.errors import InputError
from inference.core.pair import Pair
from inference.jobs.translate.glossaries import STORED_GLOSSARY
from inference.store.glossaries import Glossaries
from inference.store.home import Home
from inference.store.pairs import Terms


class GlossarySummary(NamedTuple):
    id: str
    name: str
    size: int


class UserGlossaries(Glossaries):
    """The methods that it inherits know only the named glossaries. These take the stored one's id too."""

    def __init__(self, home: Home) -> None:
        super().__init__(home)
        self._stored = Terms(home)

    def summaries(self) -> list[GlossarySummary]:
        return [self.summary(glossary_id) for glossary_id in (STORED_GLOSSARY, *(named.id for named in self.all()))]

    def summary(self, glossary_id: str) -> GlossarySummary:
        if glossary_id == STORED_GLOSSARY:
            return GlossarySummary(glossary_id, glossary_id, self._stored.search("", 0, 0)[0])
        size = sum(dictionary.size for dictionary in self.dictionaries(glossary_id))
        return GlossarySummary(glossary_id, self.get(glossary_id).name, size)

    def terms_of(self, glossary_id: str) -> list[Pair]:
        return self._stored.all() if glossary_id == STORED_GLOSSARY else self.terms(glossary_id)

    def add_terms(self, glossary_id: str, name: str, terms: Sequence[Pair]) -> None:
        if glossary_id == STORED_GLOSSARY:
            self._stored.save(terms)
        else:
            self.change(glossary_id, name, terms)

    def replace_terms(self, glossary_id: str, name: str, terms: Sequence[Pair]) -> None:
        if glossary_id == STORED_GLOSSARY:
            self._stored.replace_all(terms)
        else:
            self.change(glossary_id, name, terms, [dictionary[:2] for dictionary in self.dictionaries(glossary_id)])

    def remove(self, glossary_id: str) -> None:
        if glossary_id == STORED_GLOSSARY:
            raise InputError("The default glossary cannot be deleted. To empty it, PUT an empty list of terms.")
        self.delete(glossary_id)
