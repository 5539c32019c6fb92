import re

import pytest

from inference.core.errors import InputError
from tests.support.samples import notes, rewritten, texts
from tests.support.scripted import dictionary, run_file

CUES = ["If you hold the button", "for 3 seconds,", "<i>light 7 turns on.</i>", "Step 9 is next."]


def srt(cues):
    return "".join(f"{at}\r\n00:00:0{at},000 --> 00:00:0{at},900\r\n{cue}\r\n\r\n" for at, cue in enumerate(cues, 1))


@pytest.mark.parametrize("is_real", [False, True])
def test_s1_cues_never_merge_or_shift(scripted, request, tmp_path, is_real):
    answers = {
        CUES[0]: "Wenn Sie die Taste\n\nhalten",
        CUES[1]: "",
        "light 7 turns on.": "geht Lampe 7 an.",
        CUES[3]: "Nun Schritt 9.",
    }
    translator = request.getfixturevalue("t5") if is_real else scripted(dictionary(answers))
    (tmp_path / "a.srt").write_bytes(srt(CUES).encode())
    output = run_file(translator, tmp_path / "a.srt", "de", context=2).written[0].read_bytes().decode()
    cues = re.findall(r"900\r\n(.+)\r\n", output)
    assert output == srt(cues) and len(cues) == 4 and cues[0] != CUES[0]
    assert re.fullmatch("<i>.*7.*</i>", cues[2]) and ["9" in cue for cue in cues] == [False, False, False, True]


def test_a_wrapped_sentence_is_one_and_speakers_keep_their_lines():
    source = srt(
        ["{\\an8}When the water <b>boils</b>\r\nthe kettle stops.", "- Tea?\r\n- Yes.", "水开以后\r\n自动断电"]
    )
    assert texts("a.srt", source) == [
        "When the water <1>boils</1> the kettle stops.",
        "- Tea?\n- Yes.",
        "水开以后自动断电",
    ]
    long = "Sobald das Wasser <1>kocht</1>, schaltet sich der Kocher ab."
    output = rewritten("a.srt", source, lambda text: long if "boils" in text else text)
    assert "900\r\n{\\an8}Sobald das Wasser <b>kocht</b>,\r\nschaltet sich der Kocher ab.\r\n\r\n2" in output


@pytest.mark.parametrize("encoding", ["gbk", "big5", "utf-16", "utf-8-sig"])
def test_subtitles_as_they_are_saved(encoding):
    sloppy = (
        "\n1 \n0:00:01.5 --> 0:00:02.0\n我的天，今天下雨了\n2\n00:00:03,000-->00:00:04,000\n"
        "\n明天不用上班\n\n\n\n3\n00:00:05,000 --> 00:00:06,000\n"
    )
    assert texts("a.srt", sloppy.encode(encoding)) == ["我的天，今天下雨了", "明天不用上班"]


def test_a_translation_cannot_start_a_cue_of_its_own():
    output = rewritten("a.srt", srt(["Hello"]), lambda _: "Hallo\n\n00:00:05,000 --> 00:00:06,000\nWelt")
    assert output.count("-->") == 1 and output.count("\r\n\r\n") == 1


def test_webvtt():
    source = (
        "WEBVTT - A film\n\nSTYLE\n::cue { color: red }\n\nintro\n00:01.000 --> 00:02.000 line:0\n"
        "<v Mum>Salt &amp; <c.loud>pepper</c>\n\nNOTE not for viewers\n"
        "\nstray words\n\nthe end\n00:03.000 --> 00:04.000\nBye\n"
    )
    assert (texts("a.vtt", source), notes("a.vtt", source)) == (["Salt & <1>pepper</1>", "Bye"], ["stray words"])
    assert rewritten("a.vtt", source, str.upper) == source.replace("Salt", "SALT").replace("pepper", "PEPPER").replace(
        "Bye", "BYE"
    )


def test_substation():
    line = "{}: 0,0:00:01.00,0:00:02.00,Default,Mum,0,0,0,,{}\n".format
    head = "[Events]\nFormat: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
    kept = line("Comment", "a remark") + line("Dialogue", r"{\p1}m 0 0 l 9 9{\p0}")
    source = head + line("Dialogue", r"{\pos(1,2)}Well, {\i1}come{\i0}\Nin") + kept
    assert texts("a.ass", source) == ["Well, <1>come</1> in"]
    assert (
        rewritten("a.ass", source, lambda _: "<1>Komm</1> {rein}")
        == head + line("Dialogue", r"{\pos(1,2)}{\i1}Komm{\i0} (rein)") + kept
    )


@pytest.mark.parametrize("name", ["a.srt", "a.vtt", "a.ass"])
def test_prose_is_no_subtitle_file(name):
    with pytest.raises(InputError, match="no subtitles"):
        texts(name, "Just some words.")
