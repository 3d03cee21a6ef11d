name: generic
description: For any model. Floors derive from what the hardware reports, and each GPU is compared with its siblings.

rules:
  # Inventory
  - id: inventory.differences
    term: Inventory
    metric: inventory.differences
    max: 0
    unit: count
    breach: warn
    source: the GPUs of one node are built and set up alike
    action: Bring the GPU's firmware and settings in line with its siblings.
  - id: inventory.power_limit
    term: Power
    metric: inventory.power_limit
    of: inventory.default_power_limit
    min: 100
    unit: "%"
    breach: warn
    required: false
    source: the driver's default power limit
    action: If the lower limit is not on purpose, restore it with nvidia-smi -pl.

  # Xids
  - id: xid.run_notices
    term: Xids
    metric: xid.events
    labels: {period: run, class: notice}
    max: 0
    unit: count
    breach: warn
    source: NVIDIA's Xid catalog
  - id: xid.earlier_hardware
    term: Xids
    metric: xid.events
    labels: {period: earlier, class: hardware}
    max: 0
    unit: count
    required: false
    source: NVIDIA's Xid catalog
  - id: xid.earlier_other
    term: Xids
    metric: xid.events
    labels: {period: earlier, class: [application, notice, unclassified]}
    max: 0
    unit: count
    breach: warn
    required: false
    source: NVIDIA's Xid catalog

  # Health
  - id: health.temperature
    term: Temperature
    metric: health.temperature
    max: 85
    unit: C
    source: the strict H100 contract's peak, applied to a GPU at rest
    action: &cooling Check the fans, the airflow and the GPU's heat sink.
  - id: health.idle_power
    term: Power
    metric: health.idle_power
    labels: {phase: before}
    of: inventory.default_power_limit
    max: 30
    unit: "%"
    breach: warn
    required: false
    source: assay's margin; an idle H100 was measured at 10%
    action: Look for locked clocks or a process that holds the GPU.
  - id: health.clock_events
    term: Clock events
    metric: health.clock_event
    labels: {reason: &slowdowns [hardware_slowdown, hardware_thermal, software_thermal, power_brake]}
    max: 0
    unit: flag
    source: &nvml_events NVML's clock event reasons; these four mean too much heat or a failing power supply
    action: &slowdown For a thermal event check the cooling; for a power brake, the power supplies, cables and the BMC's log.
  - id: health.ecc_enabled
    term: Memory
    metric: health.ecc_enabled
    labels: {phase: before}
    min: 1
    unit: flag
    breach: warn
    source: without ECC, memory errors go unnoticed
    action: Switch ECC on with nvidia-smi -e 1, and reset the GPU.
  - id: health.ecc_double_lifetime
    term: Memory
    metric: health.ecc_double_lifetime
    labels: {phase: before}
    max: 0
    unit: count
    breach: warn
    source: a double-bit error loses data, though remapping may have mended its cause
    action: On new hardware, ask the vendor why it has a history of errors.
  - id: health.ecc_single_growth
    term: Memory
    metric: health.ecc_single_growth
    max: 0
    unit: count
    breach: warn
    source: single-bit errors are corrected, but healthy memory seldom has one in minutes
    action: Run a longer memory test, and see whether the count goes on rising.
  - id: health.remap_pending
    term: Memory
    metric: health.remap_pending
    max: 0
    unit: flag
    source: NVML; the faulty row stays in use until a reset
    action: Reset the GPU or reboot the node, then test again.
  - id: health.remapped_rows
    term: Memory
    metric: health.remapped_uncorrectable
    labels: {phase: after}
    max: 0
    unit: count
    breach: warn
    source: each such row once lost data
    action: On new hardware, ask the vendor why it has a history of errors.
  - id: health.retirement_pending
    term: Memory
    metric: health.retirement_pending
    max: 0
    unit: flag
    source: NVML; the faulty page stays in use until a reset
    action: Reset the GPU or reboot the node, then test again.
  - id: health.retired_pages
    term: Memory
    metric: health.retired_pages
    labels: {phase: after}
    max: 0
    unit: count
    breach: warn
    source: each retired page once had errors
    action: On new hardware, ask the vendor why it has a history of errors.

  # PCIe
  - id: pcie.generation
    term: PCIe
    metric: pcie.generation
    of: inventory.pcie_generation
    min: 100
    unit: "%"
    source: what the GPU and its slot both support
    action: &link Reseat the GPU and its riser or cable, and check the slot's settings in the BIOS.
  - id: pcie.width
    term: PCIe
    metric: pcie.width
    of: inventory.pcie_width
    min: 100
    unit: "%"
    source: what the GPU and its slot both support
    action: *link
  - id: pcie.replays
    term: PCIe
    metric: health.pcie_replay_growth
    max: 80
    unit: count
    source: DCGM's default max_pcie_replays
    action: *link
  - id: pcie.aer_correctable
    term: PCIe
    metric: health.aer_correctable_growth
    max: 0
    unit: count
    breach: warn
    source: corrected link errors lose no data, but point to a marginal link
    action: *link
  - id: pcie.aer_uncorrectable
    term: PCIe
    metric: health.aer_uncorrectable_growth
    max: 0
    unit: count
    source: an uncorrected link error loses a transaction
    action: *link

  # Copies
  - id: copy.link
    term: Copies
    metric: copy.bandwidth
    labels: {engine: ce, mode: alone, size: ">=16MiB"}
    when: {memory: local}
    of: inventory.link_peak
    by: direction
    min: {h2d: 60, d2h: 60}
    unit: "%"
    source: assay's margin; an H100 was measured at 88%, and a link at half speed gives under 50%
    action: &host_copy Check the link's generation and width, the IOMMU's mode, and the memory of the GPU's NUMA node.
  - id: copy.link_unplaced
    term: Copies
    metric: copy.bandwidth
    labels: {direction: [h2d, d2h], engine: ce, mode: alone, size: ">=16MiB"}
    when: {memory: unplaced}
    of: inventory.link_peak
    min: 25
    unit: "%"
    source: assay's margin; in guests that cannot place their memory, healthy H100s gave from 45% to 83%
    action: *host_copy
  - id: copy.memory
    term: Copies
    metric: copy.bandwidth
    labels: {size: ">=512MiB"}
    of: inventory.memory_peak
    by: direction
    min: {d2d: 60, read: 65}
    unit: "%"
    source: assay's margin; an H100 was measured at 90% and 96%, and ECC costs GDDR cards some of theirs
    action: &slow_memory Check the memory's clock and temperature. If both are normal, have the GPU replaced.
  - id: copy.host_siblings
    term: Copies
    metric: copy.bandwidth
    labels: {direction: [h2d, d2h], engine: ce, mode: alone, size: ">=16MiB"}
    compare: siblings
    min: 80
    unit: "%"
    breach: warn  # slots and a guest's memory may differ by design
    source: &siblings assay's margin; healthy GPUs in one node differ by 5% or more
    action: *host_copy
  - id: copy.together_siblings
    term: Copies
    metric: copy.bandwidth
    labels: {direction: [h2d, d2h], engine: ce, mode: together}
    compare: siblings
    min: 60
    unit: "%"
    breach: warn
    required: false
    source: assay's margin; GPUs that share a switch or a socket share its bandwidth
    action: See in `assay info` what this GPU shares, and check that every memory channel is populated.
  - id: copy.memory_siblings
    term: Copies
    metric: copy.bandwidth
    labels: {direction: [d2d, read], size: ">=512MiB"}
    compare: siblings
    min: 90
    unit: "%"
    source: *siblings
    action: *slow_memory

  # Memory
  - id: memory.coverage
    term: Memory
    metric: memory.coverage
    min: 90
    unit: "%"
    breach: missing
    source: assay's memory test covers at least 90% of the free memory
    action: Raise the memory check's percent, and free the GPU of other processes.

  # Compute
  - id: compute.cores
    term: Compute
    metric: compute.tflops
    labels: {case: square, timing: burst, size: ">=4096"}
    of: inventory.fp32_peak
    by: precision
    min: {fp64: 0.5, fp32: 25, tf32: 40, fp16: 80, bf16: 80, fp8: 80, int8: 80}
    unit: "%"
    source: assay's margin below any chip since Ampere; graphics chips run FP64 at 1/64 of FP32, and TF32 at its rate
    action: &slow_compute Check the clocks, the power limit and the clock events. If all are normal, have the GPU replaced.
  - id: compute.siblings
    term: Compute
    metric: compute.tflops
    labels: {case: square, size: ">=4096"}
    compare: siblings
    min: 85
    unit: "%"
    source: *siblings
    action: *slow_compute
  - id: compute.clock_events
    term: Clock events
    metric: compute.clock_event
    labels: {reason: *slowdowns}
    max: 0
    unit: s
    source: *nvml_events
    action: *slowdown

  # Stress
  - id: stress.length
    term: Stress
    metric: stress.duration
    min: 5
    unit: s
    breach: missing
    source: a shorter stress heats nothing
    action: Stress for longer.
  - id: stress.power
    term: Power
    metric: stress.power
    labels: {phase: steady}
    when: {load: full, precision: [bf16, fp16], size: ">=8192"}
    of: inventory.power_limit
    min: 70
    unit: "%"
    breach: warn
    source: assay's margin; an H100 was measured at its limit, but some chips cannot reach theirs
    action: A GPU that cannot draw its power is held back. Check its clocks, clock events and power supply.
  - id: stress.target
    term: Power
    metric: stress.target_error
    max: 5
    unit: "%"
    breach: warn
    source: assay's margin; one step in the multiprocessor count moves an H100 by 3%
    action: Lengthen the warm-up, or choose BF16 and a target that the chip can reach.
  - id: stress.temperature
    term: Temperature
    metric: stress.temperature
    labels: {phase: steady}
    statistic: max
    max: 87
    unit: C
    source: assay's margin; an H100 reports that it slows down at 89 C
    action: *cooling
  - id: stress.temperature_siblings
    term: Temperature
    metric: stress.temperature
    labels: {phase: steady}
    compare: siblings
    max: 15
    unit: C
    breach: warn
    source: healthy H100 nodes show 8 to 12 C between GPUs
    action: *cooling
  - id: stress.clock_events
    term: Clock events
    metric: stress.clock_event
    labels: {reason: [hardware_slowdown, hardware_thermal, power_brake]}
    max: 0
    unit: s
    source: *nvml_events
    action: *slowdown
  - id: stress.thermal_throttle
    term: Clock events
    metric: stress.clock_event
    labels: {reason: software_thermal}
    when: {load: [full, pulsed, rotating]}
    max: 0
    unit: s
    source: *nvml_events
    action: *cooling
  - id: stress.limited_thermal_throttle
    term: Clock events
    metric: stress.clock_event
    labels: {reason: software_thermal}
    when: {load: limited}
    max: 0
    unit: s
    breach: warn
    source: an H100 that was free of it at full load showed it at 650 W, which few multiprocessors then carry
    action: Run the stress without --target-power. If the event stays, check the cooling.
  - id: stress.jitter
    term: Stress
    metric: stress.jitter
    when: {load: full}
    max: 5
    unit: "%"
    source: healthy H100 nodes were reported at about 4%
    action: Look for clock events, swings in temperature or power, and other processes on the GPU.
  - id: stress.siblings
    term: Stress
    metric: stress.tflops
    labels: {phase: steady}
    when: {load: [full, rotating]}
    compare: siblings
    min: 85
    unit: "%"
    source: *siblings
    action: *slow_compute

  # NVLink and NVSwitch
  - id: nvlink.down
    term: NVLink
    metric: nvlink.down
    when: {wiring: board}
    max: 0
    unit: count
    source: a baseboard wires every link
    action: &nvlink Reset the GPUs and NVSwitches. If it stays, have the baseboard examined.
  - id: nvlink.siblings
    term: NVLink
    metric: nvlink.up
    when: {wiring: other}
    compare: siblings
    min: 100
    unit: "%"
    breach: warn
    source: bridged cards have equally many links
    action: Reseat the NVLink bridges.
  - id: nvlink.speed_siblings
    term: NVLink
    metric: nvlink.speed
    compare: siblings
    min: 95
    unit: "%"
    source: links of one model train at one speed
    action: *nvlink
  - id: nvlink.recoveries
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
  - id: fabric.manager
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
    labels: {class: notice}
    max: 0
    unit: count
    breach: warn
    required: false
    source: the driver's own severity

  # Direct paths between devices
  - id: gpudirect.acs
    term: GPUDirect
    metric: gpudirect.acs
    max: 0
    unit: count
    breach: warn
    required: false
    source: redirected peer traffic takes the long way through the CPU
    action: Switch ACS off on these ports, in the BIOS or with setpci.
  - id: gpudirect.iommu
    term: GPUDirect
    metric: gpudirect.iommu
    max: 0
    unit: flag
    breach: warn
    required: false
    source: translation slows or breaks peer traffic on bare metal
    action: Boot with iommu=pt.
  - id: gpudirect.path
    term: GPUDirect
    metric: gpudirect.path
    min: 1
    unit: flag
    breach: warn
    required: false
    source: without one, RDMA goes through the host's memory
    action: Load nvidia_peermem, or use the open kernel module with DMA-BUF.

  # Peer copies
  - id: peer.direct
    term: Copies
    metric: peer.direct
    when: {wiring: board}
    min: 1
    unit: flag
    source: a baseboard joins every two of its GPUs by NVLink
    action: Check the NVLinks and Fabric Manager. If both are in order, have the baseboard examined.
  - id: peer.siblings
    term: Copies
    metric: peer.bandwidth
    labels: {size: ">=16MiB"}
    when: {link: direct}
    compare: siblings
    min: 85
    unit: "%"
    source: *siblings
    action: &peer Check the NVLinks of the named GPU or pair. If all are up, have the baseboard examined.
  - id: peer.other_siblings
    term: Copies
    metric: peer.bandwidth
    labels: {size: ">=16MiB"}
    when: {link: [pcie, unknown]}
    compare: siblings
    min: 50
    unit: "%"
    breach: warn
    source: assay's margin; paths over PCIe differ by design
    action: See in `assay info` how the two are connected, and check ACS and the IOMMU.
  - id: peer.latency
    term: Copies
    metric: peer.latency
    when: {link: direct}
    compare: siblings
    max: 200
    unit: "%"
    breach: warn
    source: assay's margin; not confirmed on real hardware
    action: *peer
  - id: jitter.peers
    term: Copies
    metric: jitter.slow
    when: {route: peer, size: ">=16MiB"}
    max: 1
    unit: "%"
    source: assay's margin; not confirmed on real hardware
    action: Run it with --iterations 20000 for the period and what coincides. Check the link's error counters.
  - id: jitter.time_lost
    term: Copies
    metric: jitter.lost
    when: {route: peer, size: ">=16MiB"}
    max: 2
    unit: "%"
    source: assay's margin, for delays that are rare but long; not confirmed on real hardware
    action: Run it with --iterations 20000 for the period and what coincides. Check the link's error counters.
  - id: jitter.host
    term: Copies
    metric: jitter.slow
    when: {route: host, size: ">=16MiB"}
    max: 5
    unit: "%"
    breach: warn
    source: assay's margin; the host's other work delays copies too
    action: Look for other load on the host's memory, and for clock or link changes.

  # NCCL
  - id: nccl.slow_rank
    term: NCCL
    metric: nccl.rank_bandwidth
    when: {size: ">=64MiB"}
    compare: siblings
    min: 70
    unit: "%"
    breach: warn  # over PCIe, ranks differ by design
    source: assay's margin; not confirmed on real hardware
    action: Check this GPU's NVLinks, clocks and CPU affinity.
  - id: nccl.deviation
    term: NCCL
    metric: nccl.deviation
    when: {size: ">=64MiB"}
    max: 10
    unit: "%"
    breach: warn
    required: false
    source: assay's margin; not confirmed on real hardware
    action: Look for other load on the node.

  # Training
  - id: train.learns
    term: Training
    metric: train.loss_fall
    when: {model: [xl, large, medium, small]}  # the tiny one takes more steps than it may be given
    min: 1
    unit: "%"
    source: the text has a pattern, so the loss must fall
    action: Run the compute, memory and nccl checks. If they pass, report this with the file.
  - id: train.cores
    term: Training
    metric: train.tflops
    when: {model: [xl, large, medium, small]}
    of: inventory.fp32_peak
    min: 40
    unit: "%"
    source: half of compute.cores' floor for BF16; not confirmed on graphics chips
    action: *slow_compute
  - id: train.straggler
    term: Training
    metric: train.alone
    when: {model: [xl, large, medium]}  # the host's launches set a smaller model's pace
    compare: siblings
    min: 85
    unit: "%"
    source: *siblings
    action: &straggler Every rank waits for this one. Check its clocks, power limit and cooling, and the load on its CPUs.
  - id: train.straggler_together
    term: Training
    metric: train.compute_time
    when: {model: [xl, large, medium]}
    compare: siblings
    max: 125
    unit: "%"
    source: assay's margin; not confirmed on several GPUs
    action: *straggler
  - id: train.jitter
    term: Training
    metric: train.jitter
    when: {model: [xl, large, medium]}
    max: 10
    unit: "%"
    breach: warn
    source: assay's margin; not confirmed on several GPUs
    action: Look for other load on the node, and for clock events.

  # RDMA
  - id: ports.count
    term: Inventory
    metric: ports.lacking
    max: 0
    unit: count
    source: --ports-expect
    action: Find the missing card with lspci, then reseat it or load its driver.
  - id: ports.driverless
    term: Inventory
    metric: ports.driverless
    max: 0
    unit: count
    breach: warn
    source: a card without its driver was not tested
    action: Load the card's driver, unless the card is meant for a guest.
  - id: ports.low_rate
    term: RDMA
    metric: ports.rate
    when: {layer: infiniband}
    min: 40
    unit: Gb/s
    source: a lower rate is a link that fell back to one lane or to its slowest signalling
    action: Check the cable and the switch port.
  - id: ports.infiniband
    term: RDMA
    metric: ports.active
    when: {layer: infiniband}
    min: 1
    unit: flag
    source: an InfiniBand port is there to be used
    action: &cable Check the cable and the switch port. If the port is unused on purpose, name it in --ports-exclude.
  - id: ports.ethernet
    term: RDMA
    metric: ports.active
    when: {layer: ethernet}
    min: 1
    unit: flag
    breach: warn
    source: a card's second Ethernet port is often left unplugged
    action: *cable
  - id: ports.rate
    term: RDMA
    metric: ports.rate
    when: {layer: infiniband}
    compare: siblings
    min: 100
    unit: "%"
    source: like cards on one fabric train at one rate
    action: *cable
  - id: ports.flaps
    term: Network
    metric: ports.growth
    labels: {counter: flaps}
    max: 0
    unit: count
    required: false
    source: a link that drops interrupts every job on it
    action: Clean or replace the cable and its transceivers.
  - id: ports.errors
    term: Network
    metric: ports.growth
    labels: {counter: errors}
    max: 0
    unit: count
    breach: warn
    required: false
    source: a healthy link damages next to no packet
    action: Clean or replace the cable and its transceivers.
  - id: ports.congestion
    term: Network
    metric: ports.growth
    labels: {counter: [pfc, ecn]}
    max: 0
    unit: count
    breach: warn
    required: false
    source: an idle fabric has no congestion
    action: Look at the switches' queues and at other traffic.
  - id: rdma.efficiency
    term: RDMA
    metric: rdma.efficiency
    when: {size: ">=64KiB"}
    min: 50
    unit: "%"
    source: assay's margin; not confirmed on real hardware
    action: Check the card's PCIe link, its cable, and ACS.
  - id: rdma.siblings
    term: RDMA
    metric: rdma.efficiency
    when: {size: ">=64KiB"}
    compare: siblings
    min: 85
    unit: "%"
    breach: warn
    source: assay's margin; not confirmed on real hardware
    action: Check the card's PCIe link, its cable, and ACS.
  - id: rdma.faults
    term: RDMA
    metric: rdma.faults
    max: 0
    unit: count
    source: a reliable connection must not break
    action: Check the cable, the switch port and the other end.
  - id: rdma.latency
    term: RDMA
    metric: rdma.latency
    when: {size: 2}
    max: 20
    unit: us
    breach: warn
    source: assay's margin; not confirmed on real hardware
    action: Check the CPU's power saving, and the number of switches on the way.
  - id: rdma.ping
    term: Network
    metric: rdma.ping_loss
    max: 0
    unit: "%"
    required: false
    source: InfiniBand loses no packet
    action: Check the subnet manager and the port's partition.

  # DCGM
  - id: dcgm.failed
    term: DCGM
    metric: dcgm.failed
    max: 0
    unit: flag
    required: false
    source: DCGM's own verdict
    action: Do what DCGM's message says, and run it again.
  - id: dcgm.main_tests
    term: DCGM
    metric: dcgm.failed
    when: {test: [memory, gpu memory, pcie, diagnostic]}
    max: 0
    unit: flag
    source: DCGM's own verdict; without these tests it has said nothing of the hardware
    action: Do what DCGM's message says, and run it again.
  - id: dcgm.warned
    term: DCGM
    metric: dcgm.warned
    max: 0
    unit: flag
    breach: warn
    required: false
    source: a pass with an error beside it is no clean pass
    action: Read DCGM's message.

  # assay soak
  - id: soak.gap
    term: Soak
    metric: soak.gap
    max: 0
    unit: s
    breach: warn
    source: an Xid in a gap goes unseen
    action: Find out why the soak stopped, and read the kernel log of that time. A reboot that nobody ordered is a fault.
  - id: soak.unwatched
    term: Soak
    metric: soak.unwatched
    max: 1
    unit: "%"
    breach: missing
    source: assay's margin
    action: See the kernel log for why the driver did not answer, and soak again.
  - id: soak.ecc_single
    term: Soak
    metric: soak.ecc_single
    max: 100
    unit: count
    source: assay's margin; single-bit errors are corrected, and their makers publish no limit
    action: Reset the GPU so that weak rows are remapped, and soak again. If the errors go on, have it replaced.
  - id: soak.ecc_single_rising
    term: Soak
    metric: soak.ecc_single
    max: 10
    unit: count
    breach: warn
    source: assay's margin
    action: Soak for longer, and see whether the count goes on rising.
  - id: soak.remapped
    term: Soak
    metric: soak.remapped
    max: 0
    unit: count
    breach: warn
    source: healthy memory seldom loses a row in a day
    action: Soak for longer, and see whether more follow.
  - id: soak.remap_pending
    term: Soak
    metric: soak.remap_pending
    max: 0
    unit: flag
    source: NVML; until a reset, a row that is known to be faulty stays in use
    action: Reset the GPU so that the row is remapped, and soak again.
  - id: soak.pcie_replays
    term: Soak
    metric: soak.pcie_replays
    max: 1000
    unit: count
    breach: warn
    source: assay's margin; a sound link seldom repeats a packet
    action: Reseat the GPU or its riser.
  - id: soak.link_errors
    term: Soak
    metric: soak.link_errors
    max: 0
    unit: count
    breach: warn
    source: a sound link has none
    action: Run `assay accept --test nvlink,peer` to find the link.
  - id: soak.links_lost
    term: Soak
    metric: soak.links_lost
    max: 0
    unit: count
    source: a link that drops ends the jobs that use it
    action: See the kernel's and Fabric Manager's logs, and have the baseboard examined.
  - id: soak.xids_other
    term: Soak
    metric: soak.xids
    labels: {class: [application, notice]}
    max: 0
    unit: count
    breach: warn
    source: NVIDIA's Xid catalog; other people's programs may have raised them
  - id: soak.temperature
    term: Soak
    metric: soak.temperature
    max: 87
    unit: C
    source: assay's margin; an H100 reports that it slows down at 89 C
    action: *cooling
  - id: soak.over_limit
    term: Soak
    metric: soak.over_limit
    max: 5
    unit: s
    breach: warn
    source: assay's margin; a device holds its power limit but for moments
    action: Compare the power that the BMC shows. If it agrees, have the device examined.
  - id: soak.clock_events
    term: Soak
    metric: soak.clock_event
    labels: {reason: [hardware_slowdown, hardware_thermal, power_brake]}
    max: 0
    unit: s
    source: *nvml_events
    action: *slowdown
  - id: soak.thermal_throttle
    term: Soak
    metric: soak.clock_event
    labels: {reason: software_thermal}
    max: 0
    unit: s
    breach: warn
    source: an H100 that was free of it at full load showed it where few multiprocessors carried the power
    action: Run `assay bench stress`. If the event shows there too, check the cooling.
  - id: soak.loads
    term: Soak
    metric: soak.loads
    min: 1
    unit: count
    breach: missing
    source: a load was asked for
    action: Mend what kept the loads from running, or soak for longer.
  - id: soak.loads_missed
    term: Soak
    metric: soak.loads_missed
    max: 0
    unit: count
    breach: warn
    source: a load was asked for
  - id: memory.growth_24h
    term: 24 h watch
    required: false
    not_covered: run `assay soak --duration 24h` on devices with ECC, and give `assay judge` both reports
    covered_by: soak.day

  # What a run on one node leaves open
  - {id: network.switches, term: Switches, required: false, not_covered: "read the switches' own PFC, ECN and error counters"}
  - id: rdma.two_nodes
    term: Two nodes
    metric: rdma.efficiency
    when: {path: two-node, size: ">=64KiB"}
    min: 80
    unit: "%"
    gap: run `assay bench rdma` with --serve on one node and --peer on another
    source: assay's margin below Azure/azurehpc-health-checks' 380 of 400 Gb/s
    action: *cable
