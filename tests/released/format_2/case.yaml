format: prodsys facts
version: 2
clock: 36
cycles: 6
focus: [main, letters]
halted: false
strategy: random
seed: 5
given: 5
given_later: []
history:
  horizons: {}
  whole: []
  generations: [21, 1, 24, 1, 26, 1, 28, 2]
  due: 22000
facts:
- relation: loan
  kind: case
  fields:
  - [id, int]
  - [name, string]
  - [amount, decimal(2)]
  - [at, datetime]
  - [verdict, verdict]
  - [fees, int]
  statements: []
  revised: [0, statements]
  present:
  - - 24
    - 3
    - 1
    - "Zo\xEB"
    - {decimal: 1250.50(2)}
    - {datetime: '2024-03-01 09:30:00'}
    - open
    - 25
  - - 26
    - 4
    - 3
    - ann
    - {decimal: 0.10(2)}
    - {datetime: '2024-03-01 09:30:00'}
    - open
    - 25
  - - 28
    - 5
    - 2
    - eve
    - {decimal: 80.00(2)}
    - {datetime: '2024-03-01 09:30:00'}
    - declined
    - 25
  past:
  - - 9
    - 0
    - 1
    - "Zo\xEB"
    - {decimal: 1250.50(2)}
    - {datetime: '2024-03-01 09:30:00'}
    - open
    - 0
  - - 10
    - 0
    - 2
    - eve
    - {decimal: 80.00(2)}
    - {datetime: '2024-03-01 09:30:00'}
    - open
    - 0
  - - 11
    - 0
    - 3
    - ann
    - {decimal: 0.10(2)}
    - {datetime: '2024-03-01 09:30:00'}
    - open
    - 0
  - - 21
    - 2
    - 2
    - eve
    - {decimal: 80.00(2)}
    - {datetime: '2024-03-01 09:30:00'}
    - open
    - 25
  denied: []
- relation: vouches
  kind: case
  fields:
  - [by, string]
  - [name, string]
  statements: []
  revised: [0, statements]
  present:
  - [2, 0, bank, ann]
  - [3, 0, ann, "Zo\xEB"]
  - [5, 0, "Zo\xEB", ann]
  past:
  - [4, 0, bank, "Zo\xEB"]
  denied: []
- relation: reading
  kind: case
  fields:
  - [value, any]
  statements: []
  revised: [0, statements]
  present:
  - - 13
    - 0
    - {int: '10000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000'}
  - - 14
    - 0
    - {float: inf}
  - - 15
    - 0
    - {date: '2024-03-01'}
  - [16, 0, true]
  - [17, 0, 2.5]
  past: []
  denied: []
- relation: insured
  kind: reference
  fields:
  - [id, int]
  statements:
  - [329074f42010ba6cc58ee887, '', 0]
  revised: [0, statements]
  present: []
  past:
  - [34, 0, 1]
  denied:
  - [32, 0, 1]
- relation: banned
  kind: reference
  fields:
  - [_0, any]
  statements: []
  revised: [0, statements]
  present:
  - [1, 0, eve]
  past: []
  denied: []
- relation: trusted
  kind: derived
  fields:
  - [_0, any]
  statements:
  - [bd61c155d2ec79d3ca45931e, '', 0]
  - [c735d8d8f52126f3c286fdfd, '', 0]
  revised: [0, statements]
  present:
  - [6, 0, ann]
  - [7, 0, "Zo\xEB"]
  past: []
  denied: []
- relation: charging
  kind: case
  fields: []
  statements: []
  revised: [0, statements]
  present:
  - [22, 2]
  past: []
  denied: []
- relation: written
  kind: case
  fields:
  - [_0, any]
  - [_1, any]
  statements: []
  revised: [0, statements]
  present:
  - [30, 6, 2, 1]
  past: []
  denied: []
rules:
- name: fee
  description: 'Policy 1: every loan pays a fee'
  file: loans.pddl-lite
  line: 14
  if_digest: b71faa174787eff2177b61a9
  then_digest: 08dd4b6fe88062a1330511e0
  conditions: []
  patterns:
  - relation: loan
    terms: {id: '?i'}
    alias: ?l
  variables: ['?i']
  choices: []
  totals: []
  lacks_facts: false
  last_fired: 4
  recorded: []
  fired:
  - [28]
  - [24]
  - [26]
  firings:
  - [2, 19, 10, 2]
  - [3, 22, 9, 1]
  - [4, 24, 11, 3]
  lapsed: []
- name: decline
  description: ''
  file: loans.pddl-lite
  line: 18
  if_digest: 40e834f6005a173a07fba1c7
  then_digest: 317864852bfe49d7c476e0ed
  conditions: []
  patterns:
  - relation: loan
    terms: {name: '?n', verdict: open}
    alias: ?l
  - relation: banned
    terms: {_0: '?n'}
    alias: ''
  variables: ['?n']
  choices: []
  totals: []
  lacks_facts: false
  last_fired: 5
  recorded: []
  fired: []
  firings:
  - [5, 26, 21, 1, eve]
  lapsed: []
- name: write
  description: ''
  file: loans.pddl-lite
  line: 22
  if_digest: 4ecdafaaf2544ea8330ee9c5
  then_digest: 86081b7e283f1c545a34a9bf
  conditions: ['?copy in 1..3', 'not written(?i, ?copy)']
  patterns:
  - relation: loan
    terms: {id: '?i', verdict: declined}
    alias: ''
  variables: ['?copy', '?i']
  choices: ['?copy']
  totals: []
  lacks_facts: false
  last_fired: 6
  recorded: ['?copy', '?i']
  fired: []
  firings:
  - [6, 28, 28, 1, 2]
  lapsed: [6]
- name: total
  description: ''
  file: loans.pddl-lite
  line: 30
  if_digest: 00ef23b9c3bf3db68ceca226
  then_digest: 6e4a90c4e45963a80a18c03e
  conditions: ['?t = sum(?a for loan(amount=?a))', '?t > 0']
  patterns: []
  variables: ['?t']
  choices: []
  totals: ['?t']
  lacks_facts: false
  last_fired: 1
  recorded: ['?t']
  fired:
  - - {decimal: 1330.60(2)}
  firings: []
  lapsed: []
departures:
- [4, 18, false, 0]
- [10, 20, true, 2]
- [9, 23, true, 3]
- [11, 25, true, 4]
- [21, 27, true, 5]
- [32, 33, false, 0]
- [34, 35, false, 0]
reassertions:
- - 22
  - [3, 4]
  - 0
questions:
- prompt: Is loan 1 insured?
  relation: insured
  fields: [id]
  values: [1]
  asks_for: -1
  reply: 'no'
  age: 36
  unused: ''
  pending: ''
  place_in_proof: 1
  proof: loan(id=?id), insured(?id)
- prompt: Is loan 3 insured?
  relation: insured
  fields: [id]
  values: [3]
  asks_for: -1
  reply: ''
  age: 0
  unused: ''
  pending: proof
  place_in_proof: 2
  proof: loan(id=?id), insured(?id)
