# Fabric Manager and the NVSwitches.
- id: fabric.manager
  diagnosis: "has no running Fabric Manager: start it"
  term: Fabric Manager
  metric: fabric.manager_running
  min: 1
  unit: flag
  required: false
  source: GPUs cannot use NVSwitches without it
  action: &manager Start nvidia-fabricmanager, at the same version as the driver, and read its log.
- id: fabric.ready
  term: Fabric Manager
  metric: fabric.ready
  min: 1
  unit: flag
  source: NVML's fabric state
  action: *manager
- id: fabric.health
  term: Fabric Manager
  metric: fabric.faults
  if_measured: true
  max: 0
  unit: count
  source: NVML's fabric health mask and summary; DCGM fails the mask's faults too
  action: Read the log of Fabric Manager, or of the rack's switches. If a reset does not help, have the switches examined.
- id: fabric.imex
  term: Fabric Manager
  metric: fabric.imex_stuck
  if_measured: true
  max: 0
  unit: flag
  breach: warn  # another node of the domain may be the cause
  source: DCGM fails these states of the daemon
  action: &imex See with `nvidia-imex-ctl -N` which node of the domain does not answer.
- id: fabric.imex_domain
  term: Fabric Manager
  metric: fabric.imex_broken
  if_measured: true
  max: 0
  unit: flag
  breach: warn  # the fault may be another node's, and a domain with slots to spare calls itself degraded
  source: DCGM fails these states of the domain
  action: *imex
- id: fabric.log_fatal
  term: Fabric Manager
  metric: fabric.log_errors
  labels: {severity: fatal}
  max: 0
  unit: count
  required: false
  source: Fabric Manager's own severity
  action: If the entry is from before a repair, rotate the log. Otherwise have the baseboard examined.
- id: fabric.log_other
  term: Fabric Manager
  metric: fabric.log_errors
  labels: {severity: other}
  max: 0
  unit: count
  breach: warn
  required: false
  source: Fabric Manager's own severity
  action: Read the entries in Fabric Manager's log.
- id: fabric.sxids
  term: Fabric Manager
  metric: fabric.sxids
  labels: {class: hardware}
  max: 0
  unit: count
  required: false
  source: the driver's own severity
- id: fabric.sxid_notices
  term: Fabric Manager
  metric: fabric.sxids
  labels: {class: [notice, unclassified]}
  max: 0
  unit: count
  breach: warn
  required: false
  source: the driver's own severity
