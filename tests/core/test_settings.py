import pytest

from inference.core.errors import InputError
from inference.core.languages import all_languages, find_language
from inference.core.settings import load_settings


def test_a_flag_beats_a_variable_beats_the_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "duiyi.toml").write_text('\ufeffport = 1\ncache-size = 2\nquality = "best"\noffline = true\n', "utf-8")
    monkeypatch.setenv("DUIYI_PORT", "3")
    monkeypatch.setenv("DUIYI_CACHE_SIZE", "4")
    settings = load_settings({"port": "5", "quality": None})
    assert (settings.port, settings.cache_size, settings.quality, settings.offline) == (5, 4, "best", True)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"qualty": "fast"}, "Did you mean 'quality'"),
        ({"quality": "quick"}, "one of fast, balanced, best"),
        ({"port": 70000}, "from 0 to 65535"),
        ({"threads": -1}, "whole number"),
        ({"offline": "perhaps"}, "true or false"),
    ],
)
def test_wrong_settings_are_named(given, message):
    with pytest.raises(InputError, match=message):
        load_settings(given)


@pytest.mark.parametrize(("content", "message"), [("prot = 1", "'prot' in duiyi.toml"), ("port =", "Cannot read")])
def test_a_wrong_file_is_named(tmp_path, monkeypatch, content, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "duiyi.toml").write_text(content)
    with pytest.raises(InputError, match=message):
        load_settings()


@pytest.mark.parametrize(
    ("code", "spellings"),
    [
        ("zh", ["zh-CN", "ZH", "中文", "zh_Hans", "zh-Hans-CN", "Chinese", "zho_Hans"]),
        ("zh-Hant", ["zh-TW", "zh-hant", "zh-Hant-HK", "繁体中文", "zh-TR"]),
        ("de", ["de-AT", " German ", "德语", "deu"]),
        ("kk", ["kk-Cyrl", "kk-KZ"]),
        ("kk-Arab", ["kk-arab", "kk-CN"]),
    ],
)
def test_language_spellings(code, spellings):
    assert {find_language(spelling).code for spelling in spellings} == {code}


def test_every_code_and_name_finds_its_own_language_and_no_other_script_does():
    for language in all_languages().values():
        assert {find_language(name) for name in (language.code, language.english, language.chinese)} == {language}
    assert find_language("sr-Latn") is None
