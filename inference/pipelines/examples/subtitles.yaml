version: 1
name: Spoken subtitles
description: Cleans and translates subtitles, and speaks them into one sound track. It needs ./launch.sh setup piper.
nodes:
  - {id: tidy, type: clean, column: text, output: _text, remove: '\[[^\]]*\]|♪'}
  - {id: translate, type: translate, column: _text, to: de, output: translation}
  - {id: speak, type: speak, column: translation, language: de, isolate: true, batch: dynamic(2-8), fallback: accent}
  # If the German voice cannot be had, the English one reads German.
  - {id: accent, type: speak, column: translation, language: de, voice: en, isolate: true, batch: dynamic(2-8)}
  - {id: track, type: sound_track}
edges:
  - {from: tidy, to: translate}
  - {from: translate, to: speak}
  - {from: speak, to: track}
result: translation
