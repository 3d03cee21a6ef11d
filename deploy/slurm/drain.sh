#!/bin/sh
# A hook for `assay patrol --on-failure`, which drains this node with the reason. An operator's own reason stays.
# Where Slurm knows the node by another name than its short host name, give the patrol --node-name.
set -eu
node=${ASSAY_NODE%%.*}
state=$(sinfo --all --noheader --Node --nodes="$node" --format=%T)
case $state in
  drain*) ;;
  down*) exit 1 ;; # the patrol calls again, so the node is drained if it comes back
  *) scontrol update NodeName="$node" State=DRAIN Reason="assay: $(printf %s "$ASSAY_REASON" | cut -c1-200)" ;;
esac
