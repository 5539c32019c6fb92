version: 1
name: Catalogue translation
description: Translates the titles into two languages, and sends only the flagged ones to a larger model.
nodes:
  - {id: tidy, type: clean, column: title, output: _title, html: true}
  - {id: translate, type: translate, column: _title, to: [de, fr], output: title, quality: fast}
  - {id: is_flagged, type: route, flag: any}
  - id: escalate
    type: translate
    # Say which one with --pipeline-models large=tencent/Hy-MT3-7B. Without that, the usual model tries harder.
    model: large
    column: _title
    to: [de, fr]
    output: title
    quality: best
    only_flagged: true
edges:
  - {from: tidy, to: translate}
  - {from: translate, to: is_flagged}
  - {from: is_flagged, to: escalate, when: yes}
