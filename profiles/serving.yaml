name: serving
description: Holds for every serving sweep. It asks that requests complete and figures can be trusted, and for no speed.

rules:
  - id: inference.broken
    term: Serving
    metric: inference.broken
    max: 0
    unit: count
    source: a server that takes a request must finish it
    action: See the server's log, and the kernel log for Xids.
  - id: inference.gpu_faults
    term: Serving
    metric: inference.gpu_faults
    max: 0
    unit: count
    source: NVIDIA's Xid catalog; a healthy GPU stays on the bus and raises no hardware Xid
    action: Stop the server, and run `assay accept` on this node.
  - id: inference.refused
    term: Serving
    metric: inference.refused
    max: 0
    unit: count
    breach: missing
    source: a request that was turned away says nothing of the hardware, and leaves the load lighter than meant
    action: See the server's log.
  - id: inference.short
    term: Serving
    metric: inference.short
    max: 0
    unit: count
    breach: missing
    source: short answers leave the load lighter than meant
    action: See whether the server honours ignore_eos.
  - id: inference.slo
    term: Serving
    metric: inference.slo_concurrency
    min: 1
    unit: count
    source: --slo
    action: The server misses the SLO even with one stream. Shorten the prompts, or loosen the limits.
  - id: inference.miscounted
    term: Serving
    metric: inference.miscounted
    max: 0
    unit: count
    breach: warn
    source: the server's own count of each prompt, which the figures use
    action: For exact lengths use --api completions, which sends token ids. If it counts fewer, its context may be too short.
  - id: inference.uncounted
    term: Serving
    metric: inference.uncounted
    max: 0
    unit: count
    breach: warn
    source: without usage each chunk counts as one token, though it may hold several
    action: Use a server that honours stream_options.include_usage; until then, throughput may be too low and TPOT too high.
  - id: inference.unstreamed
    term: Serving
    metric: inference.unstreamed
    max: 0
    unit: count
    breach: warn
    source: an answer in one chunk has no TPOT, and its TTFT is its whole time
    action: Have the server, and any gateway before it, stream each token as it is made.
  - id: inference.false_counts
    term: Serving
    metric: inference.false_counts
    max: 0
    unit: count
    breach: missing
    source: the request and the stream; in place of such a count, each chunk counts as one token
    action: Fix the usage that the server, or a gateway before it, reports.
  - id: inference.hidden_tokens
    term: Serving
    metric: inference.hidden_tokens
    max: 0
    unit: count
    breach: warn
    source: TPOT is taken over the streamed tokens; throughput includes the others, and TTFT their time
    action: Have the server stream its reasoning, or switch reasoning off with --extra-body.
  - id: inference.degenerate
    term: Serving
    metric: inference.degenerate
    max: 0
    unit: count
    breach: warn
    source: a working language model keeps to the topic of a list of numbers, months or weekdays
    action: Check the weights, the quantization and the chat template. If they are right, run `assay accept` on the server.
    required: false
  - id: inference.answers_changed
    term: Serving
    metric: inference.answers_changed
    max: 25
    unit: "%"
    breach: warn
    source: assay's margin; batching changes a few greedy answers, but not most
    action: The model answers otherwise after load, or in a batch. See the server's log, and run `assay accept` on the server.
  - id: inference.rate_reached
    term: Serving
    metric: inference.rate_reached
    min: 90
    unit: "%"
    breach: warn
    source: assay's margin
    action: The load was more than was served. If -c held it back, use -c inf; or else lower the rate.
  - id: inference.queued
    term: Serving
    metric: inference.queued
    max: 10
    unit: "%"
    breach: warn
    source: assay's margin; the wait counts in goodput, but not in TTFT or E2EL
    action: Use -c inf to send each request when it is due.
  - id: inference.server_metrics
    term: Serving
    metric: inference.server_metrics
    min: 1
    unit: flag
    breach: warn
    source: --server-metrics
    action: Check the URL, and start the server with its metrics on.
  - id: inference.warmup_failed
    term: Serving
    metric: inference.warmup_failed
    max: 0
    unit: count
    breach: warn
    source: warm-up requests are in no figure, and a cold server may be slow to answer them
    action: See the server's log. The first point may have met a cold server.
  - id: inference.client_busy
    term: Serving
    metric: inference.client_busy
    max: 80
    unit: "%"
    breach: warn
    source: assay's margin
    action: The client was the bottleneck, so the server may be faster than shown. Give assay a processor of its own.
  - id: inference.client_lag
    term: Serving
    metric: inference.client_lag
    max: 10
    unit: ms
    breach: warn
    source: assay's margin
    action: The client was the bottleneck, so the server may be faster than shown. Give assay a processor of its own.
