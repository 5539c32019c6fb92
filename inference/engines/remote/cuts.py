"""Finding out whether a server cuts long prompts without saying so, as Ollama does.

It does say how many tokens it has read. Every word is at least one, so a count below that of a prompt's words shows a
cut, and where it falls.
"""

import asyncio
import math
from collections.abc import Awaitable, Callable

from inference.engines.protocol import Refused
from inference.engines.remote.chat import Reply
from inference.engines.remote.wire import Trouble

_FILLER = "word "
# Of a prompt with no background. No server's context is smaller.
_SURELY_FITS = 500
_BYTES_A_TOKEN = 4


class Cuts:
    def __init__(self, ask: Callable[[str], Awaitable[Reply]], tokens_of_probe: int) -> None:
        """`ask` sends a prompt for one token. `tokens_of_probe` is what the server counted in a few words."""
        self._ask, self._tokens_of_probe = ask, tokens_of_probe
        self._measuring = asyncio.Lock()
        self._whole_up_to = self._cut_at = math.inf
        if tokens_of_probe:
            self._whole_up_to = 0
        # The shortest prompt that has been cut. Finding that out again would cost a whole answer each time.
        self.shortest_cut = math.inf

    async def has_cut(self, prompt: str, reply: Reply, *, has_background: bool) -> bool:
        size = len(prompt.encode("utf-8", "replace"))
        if has_background or reply.tokens_read >= _SURELY_FITS:
            await self._measure(max(reply.tokens_read, size // _BYTES_A_TOKEN))
        # An answer that runs past the end pushes the prompt's start out too.
        if is_cut := reply.tokens_read + reply.tokens_written >= self._cut_at:
            self.shortest_cut = min(self.shortest_cut, size)
        return is_cut

    async def _measure(self, tokens: int) -> None:
        async with self._measuring:
            if tokens < self._whole_up_to:
                return
            words = tokens * 5 // 4 + 50
            try:
                read = (await self._ask(_FILLER * words)).tokens_read
            except Refused:
                self._whole_up_to = math.inf  # it says when a prompt is too long
                return
            except Trouble:
                self._whole_up_to = words
                return
            self._whole_up_to = words if read >= words else math.inf
            # A count that never changes says nothing.
            if self._tokens_of_probe < read < words:
                self._cut_at = read
