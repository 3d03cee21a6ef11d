name: our-site
extends: default
rules:
  - id: copy.host
    min: {h2d: 52, d2h: 50}
  - {id: stress.jitter, enabled: false}
  - id: site.temperature
    term: Cooling
    metric: health.temperature
    labels: {phase: [before]}
    max: 20
    unit: C
    source: our cooling contract
    note: a remark
    action: Check the cold plate.
  - {id: site.spread, metric: health.temperature, compare: spread, max: 30, unit: C, breach: warn, required: false}
  - {id: site.slowest, metric: copy.time, when: {size: ">=1GiB"}, statistic: p99, max: 1000000, unit: us, gap: copy more}
  - {id: site.idle, metric: health.idle_power, labels: {phase: before}, of: inventory.power_limit, max: 50, unit: "%"}
  - {id: site.cabling, term: Cabling, required: false, not_covered: look at the rack}
