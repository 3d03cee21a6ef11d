#!/bin/sh
# Accepts every node of its allocation. Its arguments go to `assay fleet run`:
#   sbatch --nodelist='gpu[01-64]' --nodes=64 --gpus-per-node=8 accept.sbatch --level full
# ASSAY names the program where PATH lacks it.
#SBATCH --job-name=assay-accept
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --no-kill
#SBATCH --no-requeue
#SBATCH --time=4:00:00
#SBATCH --signal=B:TERM@120
#SBATCH --output=assay-accept-%j.log

# --no-kill lets the job outlive a node that dies, and the signal leaves time to save what was measured.
exec "${ASSAY:-assay}" fleet run --launcher slurm "$@"
