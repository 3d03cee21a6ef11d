rule_files: [../../deploy/monitoring/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'assay_gpu_xid_events_total{instance="n1",gpu="3",class="hardware"}', values: 0 0 1 1}
      - {series: 'assay_gpu_xid_events_total{instance="n1",gpu="4",class="application"}', values: 0 0 1 1}
      - {series: 'assay_gpu_clock_event_seconds_total{instance="n1",gpu="3",reason="power_cap"}', values: 0+60x20}
    alert_rule_test:
      - {eval_time: 1m, alertname: GpuHardwareXid}
      - {eval_time: 15m, alertname: GpuHardwareSlowdown}
      - eval_time: 3m
        alertname: GpuHardwareXid
        exp_alerts:
          - exp_labels: {severity: critical, instance: n1, gpu: "3", class: hardware}
            exp_annotations: {summary: GPU 3 of n1 raised a hardware Xid}
