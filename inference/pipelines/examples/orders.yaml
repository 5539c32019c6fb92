version: 1
name: Order clean-up
description: Leaves out test orders, tidies the addresses, splits them into parts and groups those that are the same.
nodes:
  - {id: real_orders, type: filter, column: note, words: [test, 测试, 勿发], keep: others}
  - {id: tidy, type: clean, column: address, output: _address, remove: '【[^】]*】'}
  - {id: parts, type: parse_address, column: _address, parts: [province, city, district]}
  - {id: same_address, type: dedupe, column: _address}
edges:
  - {from: real_orders, to: tidy}
  - {from: tidy, to: parts}
  - {from: parts, to: same_address}
