# What the driver itself knows of a GPU's health. Old drivers, and old reports, lack these readings.
- id: health.recovery_action
  diagnosis: "needs a reset: reset it and test again"
  term: Driver's verdict
  metric: health.recovery_action
  if_measured: true
  max: 0
  unit: count
  source: the driver's own verdict, which DCGM fails too
  action: &reset Reset the GPU or reboot the node, then test again.
- id: health.sram_threshold
  diagnosis: "has bad memory: replace it"
  term: Memory
  metric: health.sram_threshold
  if_measured: true
  max: 0
  unit: flag
  source: NVML's threshold for the field diagnostic; DCGM isolates such a GPU
  action: &replace Have the GPU replaced.
- id: health.sram_double
  term: Memory
  metric: health.sram_double
  if_measured: true
  max: 0
  unit: count
  source: an uncorrectable error loses data
  action: *reset
- id: health.sram_double_lifetime
  term: Memory
  metric: health.sram_double_lifetime
  if_measured: true
  labels: {phase: before}
  max: 0
  unit: count
  breach: warn
  source: an uncorrectable error loses data
  action: &history On new hardware, ask the vendor why it has a history of errors.
- id: health.repair_pending
  diagnosis: "needs a reset: reset it and test again"
  term: Memory
  metric: health.repair_pending
  if_measured: true
  max: 0
  unit: flag
  source: NVML; the faulty part stays in use until a reset
  action: *reset
- id: health.unrepairable
  diagnosis: "has bad memory: replace it"
  term: Memory
  metric: health.unrepairable
  if_measured: true
  max: 0
  unit: flag
  source: the driver's own verdict, which DCGM fails too
  action: *replace
- id: health.no_spare_rows
  term: Memory
  metric: health.banks_without_spares
  if_measured: true
  labels: {phase: after}
  max: 0
  unit: count
  breach: warn
  source: &spares NVML; a bank that has used up its spare rows cannot remap the next faulty one
  action: *history
- id: health.few_spare_rows
  term: Memory
  metric: health.banks_low_on_spares
  if_measured: true
  labels: {phase: after}
  max: 0
  unit: count
  breach: warn
  source: *spares
  action: *history
- id: health.many_remapped_rows
  term: Memory
  metric: health.remapped_correctable
  if_measured: true
  labels: {phase: after}
  max: 10
  unit: count
  breach: warn
  source: SuperBench's limit for rows remapped after single-bit errors
  action: *history
- id: health.retired_pages_limit
  diagnosis: "has bad memory: replace it"
  term: Memory
  metric: health.retired_pages
  if_measured: true
  labels: {phase: after}
  max: 62
  unit: count
  source: DCGM's limit for retired pages
  action: *replace
- id: health.inforom
  term: Driver's verdict
  metric: health.records_corrupt
  if_measured: true
  labels: {phase: after}
  max: 0
  unit: flag
  breach: warn
  source: NVML's checksum of the infoROM, which holds the GPU's history of errors
  action: Ask the vendor to write the infoROM anew. Until then, do not trust the GPU's lifetime counts.
- id: health.earlier_slowdown
  term: Clock events
  metric: health.slowdown_time
  if_measured: true
  labels: {phase: before}
  max: 60
  unit: s
  breach: warn
  source: assay's margin
  action: Heat or the power brake has slowed this GPU. Check its cooling and the power supplies, and run the stress.
- id: health.c2c_down
  term: Copies
  metric: health.host_links_down
  if_measured: true
  max: 0
  unit: count
  source: the module wires every C2C link
  action: &c2c Power-cycle the node. If it stays, have the compute tray examined.
- id: health.c2c_errors
  term: Copies
  metric: health.host_link_errors
  if_measured: true
  labels: {phase: after}
  max: 0
  unit: count
  breach: warn
  source: a sound link has none
  action: *c2c
- id: copy.c2c
  term: Copies
  metric: copy.bandwidth
  if_measured: true
  labels: {direction: [h2d, d2h], engine: ce, mode: alone, size: ">=64MiB"}
  of: inventory.host_link_peak
  min: 50
  unit: "%"
  breach: warn
  source: assay's margin; not confirmed on real hardware
  action: Check that the host's memory lies on the GPU's own Grace processor.
