# The NVMe drives' health and speed, and software RAID.
- id: disks.count
  term: Disks
  metric: disks.lacking
  max: 0
  unit: count
  if_run: true
  required: false
  source: --disks-expect
  action: &reseat See the kernel's log, then reseat the drive or have it replaced.
- id: disks.down
  diagnosis: "cannot be used: reseat it, then replace it"
  term: Disks
  metric: disks.down
  max: 0
  unit: count
  if_run: true
  required: false
  source: the kernel's own verdict
  action: *reseat
- id: disks.driverless
  term: Disks
  metric: disks.driverless
  max: 0
  unit: count
  breach: warn
  if_run: true
  if_measured: true
  source: the kernel's own verdict
  action: *reseat
- id: disks.silent
  term: Disks
  metric: disks.silent
  max: 0
  unit: count
  breach: missing
  if_run: true
  required: false
  source: a drive that does not answer cannot pass
  action: *reseat
- id: disks.alarms
  diagnosis: "gives a critical warning: cool it if it is hot, or else replace it"
  term: Disks
  metric: disks.alarms
  max: 0
  unit: count
  if_run: true
  required: false
  source: the drive's own verdict, by the NVMe specification
  action: If it is too hot, check the airflow. Otherwise copy its data and have it replaced.
- id: disks.media_errors
  term: Disks
  metric: disks.media_errors
  max: 0
  unit: count
  breach: warn
  if_run: true
  required: false
  source: each is data that the drive could not return
  action: &replace Copy its data and have the drive replaced.
- id: disks.wear
  term: Disks
  metric: disks.wear
  max: 80
  unit: "%"
  breach: warn
  if_run: true
  required: false
  source: &margin assay's margin; not confirmed on real hardware
  action: *replace
- id: disks.raid
  term: Disks
  metric: disks.raid
  when: {array: degraded}
  max: 0
  unit: count
  if_run: true
  required: false
  source: the kernel's own verdict
  action: &mdadm See mdadm --detail, and replace the member that failed.
- id: disks.raid_recovering
  term: Disks
  metric: disks.raid
  when: {array: [whole, rebuilding, stopped]}
  max: 0
  unit: count
  breach: warn
  if_run: true
  required: false
  source: the kernel's own verdict
  action: *mdadm
- id: disks.root_free
  term: Disks
  metric: disks.root_free
  min: 0.5
  unit: GB
  breach: warn
  if_run: true
  if_measured: true
  source: gpud's limit
  action: Free some space, since logs and jobs fail without it.
- id: diskspeed.faults
  term: Disks
  metric: diskspeed.faults
  max: 0
  unit: count
  if_run: true
  required: false
  source: a read must end, and return what was written
  action: *reseat
- id: diskspeed.siblings
  term: Disks
  metric: diskspeed.read
  when: {conditions: clean}
  compare: siblings
  min: 50
  unit: "%"
  breach: warn
  if_run: true
  required: false
  source: assay's margin; a drive that was never written reads faster than a full one
  action: Check the drive's PCIe link, its temperature and its firmware.
