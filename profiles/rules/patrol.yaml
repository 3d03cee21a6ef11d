# What `assay patrol` holds against a GPU's own earlier speeds.
- id: patrol.slower
  diagnosis: "has become slower: test it again with `assay accept`"
  term: Patrol
  metric: patrol.speed
  if_measured: true
  when: {reference: accepted}
  min: 97
  unit: "%"
  source: this GPU's own acceptance; on an H100 these figures repeat within 0.5%
  action: &accept Drain the node and run `assay accept`. Then run `assay patrol --clear`.
- id: patrol.much_slower
  diagnosis: "has become slower: test it again with `assay accept`"
  term: Patrol
  metric: patrol.speed
  if_measured: true
  when: {reference: larger}
  min: 75
  unit: "%"
  source: this GPU's own acceptance, with a wide margin since a small read is slower than a large one
  action: *accept
- id: patrol.much_slower_than_at_first
  diagnosis: "has become slower: test it again with `assay accept`"
  term: Patrol
  metric: patrol.speed
  if_measured: true
  when: {reference: first}
  min: 75
  unit: "%"
  source: this GPU's own first slices
  action: *accept
- id: patrol.slower_than_at_first
  term: Patrol
  metric: patrol.speed
  if_measured: true
  when: {reference: first}
  min: 97
  unit: "%"
  breach: warn
  source: assay's margin
  action: Run `assay accept` when the node is free, and compare it with the acceptance.
