"""A plug-in with two nodes: one speaks each row with a Piper voice, and one lays the clips into a sound track."""

import io
import re
import wave
from collections.abc import Sequence
from typing import Any

import numpy as np

from duiyi import Attachment, ModelError, Node, Row, option

RATE = 22_050
_MAX_HOURS = 6
_VOICES = {
    "en": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "de": "de/de_DE/thorsten/medium/de_DE-thorsten-medium.onnx",
    "fr": "fr/fr_FR/siwis/medium/fr_FR-siwis-medium.onnx",
    "zh": "zh/zh_CN/huayan/medium/zh_CN-huayan-medium.onnx",
}


class Speak(Node):
    """Speaks a column with a Piper voice."""

    type = "speak"
    column: str = option(help="The text to speak.")
    language: str = option("en", "The text's language.", choices=list(_VOICES))
    voice: str = option("", "The voice of another language, which then has an accent.", choices=list(_VOICES))
    output: str = option("_sound", "The column for the samples.")

    def load(self, context: Any) -> None:
        try:
            from piper import PiperVoice
        except ImportError as error:
            raise ModelError("Speaking needs an extra. Install it with: ./launch.sh setup piper") from error
        voices, name = context.model or "rhasspy/piper-voices", _VOICES[self.voice or self.language]
        files = context.download(voices, name), context.download(voices, f"{name}.json")
        self._voice = PiperVoice.load(*files, use_cuda=context.device.startswith("cuda"))
        if self.voice not in ("", self.language):
            self._voice.config.espeak_voice = {"zh": "cmn"}.get(self.language, self.language)

    def run(self, rows: Sequence[Row]) -> None:
        for row in rows:
            words = re.sub(r"</?\d+/?>", "", row.text(self.column))  # these tags stand for formatting
            if sentences := [chunk.audio_int16_array for chunk in self._voice.synthesize(words)]:
                row[self.output] = np.concatenate(sentences)


class SoundTrack(Node):
    """Lays spoken cues into one wav file. A cue that runs long delays the next."""

    type = "sound_track"
    needs_all_rows = True

    column: str = option("_sound", "The samples.")
    start: str = option("start", "The column that says when each cue starts, in seconds.", reads=True)
    output: str = option("track", "The column that names the file.")

    def run(self, rows: Sequence[Row]) -> None:
        with wave.open(data := io.BytesIO(), "wb") as track:
            track.setparams((1, 2, RATE, 0, "NONE", ""))
            for row in sorted((row for row in rows if len(row[self.column])), key=self._start_of):
                if self._start_of(row) > _MAX_HOURS * 3600:
                    row.flag("late", f"It starts after {_MAX_HOURS} hours, so it is not in the track.")
                    continue
                silence = round(self._start_of(row) * RATE) - track.tell()
                if silence < -RATE:
                    row.flag("late", f"It is spoken {-silence / RATE:.1f} s late. Shorten the cues before it.")
                track.writeframes(bytes(2 * max(silence, 0)) + row[self.column].tobytes())
        rows[0][self.output] = Attachment("speech.wav", data.getvalue())

    def _start_of(self, row: Row) -> float:
        return float(row[self.start] or 0)
