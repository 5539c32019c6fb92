"""Guessing a translation's next tokens. It copies numbers, codes, names and masks from its source."""

from inference.engines.decoder.search import Search

_LONGEST_MATCH = 3


def draft(search: Search, most: int) -> list[int]:
    """What follows, in the prompt's own part, the longest run of tokens with which the output ends."""
    request = search.request
    source, written = request.tokens[request.shared :], search.beams[0].tokens[len(request.tokens) :]
    most = min(most, request.decoding.max_tokens - len(written) - 1)
    for size in range(min(_LONGEST_MATCH, len(written)), 0, -1):
        for end in range(size, len(source)):
            if source[end - 1] == written[-1] and source[end - size : end] == written[-size:]:
                return source[end : end + most]
    return []
