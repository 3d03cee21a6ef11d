#!/bin/sh
# Drains this node, with the reason, where assay finds it unfit. It loads no GPU, so it may run beside jobs.
# In slurm.conf:
#   HealthCheckProgram=/etc/slurm/health-check.sh
#   HealthCheckInterval=600
#   Prolog=/etc/slurm/health-check.sh
# As a prolog it also fails, so that the job goes back into the queue. It never puts a node back into service.
set -u

# Slurm gives these scripts no PATH and none of your environment, so settings come from assay.conf beside this file.
PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin
ASSAY=assay
TESTS=inventory,health,nvlink,fabric,ports
FLAGS=
DRAIN_INCOMPLETE=no
# shellcheck source=/dev/null
[ ! -f "${0%/*}/assay.conf" ] || . "${0%/*}/assay.conf"
export PATH

node=${SLURMD_NODENAME:-$(hostname -s)}
folder=$(mktemp -d) || exit 0
trap 'rm -r "$folder"' EXIT

# It takes two runs in a row, since a job's own Xid may fall into one. Slurm ends a health check after 60 s.
set -f
for _ in 1 2; do
  # shellcheck disable=SC2086
  timeout -k 2 25 "$ASSAY" accept --test "$TESTS" --deadline 10s --node-name "$node" --output-dir "$folder" $FLAGS \
    >"$folder/report" 2>"$folder/errors"
  status=$?
  [ "$status" != 0 ] || exit 0
done

# A problem's heading, and the line under it. Failures come first.
reason=$(sed -n '2,${/^\(FAIL\|MISSING\) /{N;s/\n */: /;p;q;};}' "$folder/report" | cut -c1-200)
[ -n "$reason" ] || reason="exit status $status: $(tail -n 1 "$folder/errors" | cut -c1-200)"
! grep -q '^SIMULATED' "$folder/report" || reason="SIMULATED $reason"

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
