#!/bin/sh
# Drains this node, with the reason, where assay finds it unfit. In slurm.conf, any of:
#   HealthCheckProgram=/etc/slurm/health-check.sh    the monitors' judgement, which may run beside jobs
#   HealthCheckInterval=600
#   Prolog=/etc/slurm/health-check.sh                `accept --level preflight` on the job's GPUs
#   Epilog=/etc/slurm/health-check.sh                `patrol --once` on the job's GPUs
# As a prolog it also fails, so that the job goes back into the queue. It never puts a node back into service.
set -u

# Slurm gives these scripts no PATH and none of your environment, so settings come from assay.conf beside this file.
PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin
ASSAY=assay
MONITOR_FLAGS= # for `top --once --judge`, such as --config /etc/assay/config.yaml
FLAGS=         # for `accept`. With these or TESTS but no MONITOR_FLAGS, the health check is `accept --test $TESTS`.
TESTS=
DRAIN_INCOMPLETE=no
PATROL_FLAGS=  # such as --accepted /etc/assay/accepted.json
WHOLE_NODES=no # yes where a job has all of a node's GPUs without asking for them
# shellcheck source=/dev/null
[ ! -f "${0%/*}/assay.conf" ] || . "${0%/*}/assay.conf"
export PATH

node=${SLURMD_NODENAME:-$(hostname -s)}
folder=$(mktemp -d) || exit 0
trap 'rm -r "$folder"' EXIT

# Slurm names the job's GPUs in CUDA_VISIBLE_DEVICES, which assay heeds. A job without any must not load the others'.
role=${SLURM_SCRIPT_CONTEXT:-}
if [ -z "${SLURM_JOB_GPUS:-}" ] && [ "$WHOLE_NODES" != yes ]; then
  [ "$role" != epilog_slurmd ] || exit 0
  role=
fi

set -f
if [ "$role" = epilog_slurmd ]; then
  # shellcheck disable=SC2086
  timeout -k 2 120 "$ASSAY" patrol --once --deadline 10s --node-name "$node" $PATROL_FLAGS >"$folder/report" 2>"$folder/errors"
  status=$?
  [ "$status" != 0 ] || exit 0
  reason=$({ grep ' FAIL ' "$folder/report" || grep ' not verified' "$folder/report"; } |
    sed 's/^[^:]*:..:..Z //;s/ since [^ ]*Z:/:/;q' | cut -c1-200)
elif [ "$role" != prolog_slurmd ] && { [ -n "$MONITOR_FLAGS" ] || [ -z "$FLAGS$TESTS" ]; }; then
  # Slurm ends a health check after 60 s.
  # shellcheck disable=SC2086
  COLUMNS=220 timeout -k 2 55 "$ASSAY" top --once --judge --deadline 10s --node-name "$node" $MONITOR_FLAGS \
    >"$folder/report" 2>"$folder/errors"
  status=$?
  [ "$status" != 0 ] || exit 0
  reason=$(sed -n 's/^node  *\(FAIL\|INCOMPLETE\) */\1 /p' "$folder/report" | cut -c1-200)
else
  set -- --level quick --test "${TESTS:-inventory,health,nvlink,fabric,ports}"
  [ "$role" != prolog_slurmd ] || set -- --level preflight
  # It takes two runs in a row, since a job's own Xid may fall into one. Slurm ends a health check after 60 s.
  for _ in 1 2; do
    # shellcheck disable=SC2086
    timeout -k 2 25 "$ASSAY" accept "$@" --deadline 10s --node-name "$node" --output-dir "$folder" $FLAGS \
      >"$folder/report" 2>"$folder/errors"
    status=$?
    [ "$status" != 0 ] || exit 0
    # Wrong data is no job's doing, and need not come again.
    ! grep -Eq '^FAIL .*: (silicon|memory)\.errors$' "$folder/report" || break
  done
  # A problem's heading, and the line under it. Failures come first.
  reason=$(sed -n '2,${/^\(FAIL\|MISSING\) /{N;s/\n */: /;p;q;};}' "$folder/report" | cut -c1-200)
fi
[ -n "$reason" ] || reason="exit status $status: $(tail -n 1 "$folder/errors" | cut -c1-200)"
! grep -q 'SIMULATED' "$folder/report" || reason="SIMULATED $reason"

# Anything but a FAIL says nothing about the hardware: one wrong setting must not drain a whole cluster.
if [ "$status" != 1 ] && [ "$DRAIN_INCOMPLETE" != yes ]; then
  logger -s -t assay -- "$node was not judged: $reason"
  exit 0
fi

# An operator's own reason stays.
case $(sinfo --all --noheader --Node --nodes="$node" --format=%T) in
  drain* | down*) ;;
  *) scontrol update NodeName="$node" State=DRAIN Reason="assay: $reason" ;;
esac
exit 1
