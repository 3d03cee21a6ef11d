# NVLink's state, speed and errors.
- id: nvlink.down
  diagnosis: "has NVLinks that are down: reset it, then have the baseboard examined"
  term: NVLink
  metric: nvlink.down
  when: {wiring: board}
  max: 0
  unit: count
  source: a baseboard wires every link
  action: &nvlink Reset the GPUs and NVSwitches. If it stays, have the baseboard examined.
- id: nvlink.lost
  term: NVLink
  metric: nvlink.lost
  if_measured: true
  max: 0
  unit: count
  source: a link that was up has a partner, on a board and on a bridge alike
  action: *nvlink
- id: nvlink.siblings
  term: NVLink
  metric: nvlink.up
  when: {wiring: other}
  compare: best
  min: 100
  unit: "%"
  breach: warn
  source: bridged cards have equally many links
  action: Reseat the NVLink bridges.
- id: nvlink.speed_siblings
  term: NVLink
  metric: nvlink.speed
  compare: best
  min: 95
  unit: "%"
  source: links of one model train at one speed
  action: *nvlink
- id: nvlink.speed
  term: NVLink
  metric: nvlink.speed_share
  if_measured: true
  min: 75
  unit: "%"
  source: the rate of this module's links; a slower one has half of it
  action: *nvlink
- id: nvlink.recoveries
  diagnosis: "has errors on its NVLinks: reset it, then have the baseboard examined"
  term: NVLink
  metric: nvlink.error_growth
  labels: {kind: recovery}
  max: 0
  unit: count
  source: DCGM's default for NVLink recovery errors
  action: *nvlink
- id: nvlink.errors
  term: NVLink
  metric: nvlink.error_growth
  labels: {kind: [replay, corruption]}
  max: 0
  unit: count
  breach: warn
  source: the link repeats what was damaged, so no data is lost
  action: Run the peer check for longer. If the count goes on rising, have the baseboard examined.
- id: nvlink.replay_rate
  diagnosis: "has errors on its NVLinks: reset it, then have the baseboard examined"
  term: NVLink
  metric: nvlink.error_rate
  if_measured: true
  labels: {kind: replay}
  max: 0.99
  unit: /min
  source: DCGM fails one replay in a minute
  action: *nvlink
- id: nvlink.corruption_rate
  diagnosis: "has errors on its NVLinks: reset it, then have the baseboard examined"
  term: NVLink
  metric: nvlink.error_rate
  if_measured: true
  labels: {kind: corruption}
  max: 6000
  unit: /min
  source: DCGM fails 100 CRC errors a second
  action: *nvlink
- id: nvlink.error_flood  # for reports that have no rates
  diagnosis: "has errors on its NVLinks: reset it, then have the baseboard examined"
  term: NVLink
  metric: nvlink.error_growth
  if_measured: true
  by: kind
  max: {replay: 1440, corruption: 8640000}
  unit: count
  source: more than DCGM's rates allow in a whole day
  action: *nvlink
- id: nvlink.uncorrected
  diagnosis: "has errors on its NVLinks: reset it, then have the baseboard examined"
  term: NVLink
  metric: nvlink.uncorrected
  if_measured: true
  max: 0
  unit: count
  source: DCGM fails one such error
  action: *nvlink
- id: nvlink.bit_error_ratio
  diagnosis: "has errors on its NVLinks: reset it, then have the baseboard examined"
  term: NVLink
  metric: nvlink.bit_error_ratio
  if_measured: true
  max: 1.0e-12
  unit: /bit
  source: DCGM's limit for the effective bit error ratio
  action: *nvlink
- id: nvlink.retrainings
  term: NVLink
  metric: nvlink.retrainings
  if_measured: true
  labels: {phase: after}
  max: 0
  unit: count
  breach: warn
  source: DCGM warns of a recovery that succeeded
  action: &longer Run the peer check for longer. If the count goes on rising, have the baseboard examined.
- id: nvlink.earlier_failures
  diagnosis: "has errors on its NVLinks: reset it, then have the baseboard examined"
  term: NVLink
  metric: nvlink.earlier_errors
  if_measured: true
  by: kind
  max: {recovery: 0, corruption: 8640000}
  unit: count
  source: DCGM fails any count; assay fails a recovery, and more CRC errors than DCGM's rate allows in a day
  action: *nvlink
- id: nvlink.earlier_errors
  term: NVLink
  metric: nvlink.earlier_errors
  if_measured: true
  max: 0
  unit: count
  breach: warn
  source: a sound link has none
  action: *longer
