#!/bin/bash
# A run longer than the queue's time limit. It saves before each limit and requeues itself until it is done:
#     sbatch jobs/requeue.sbatch CARD DIR [options of mcmcpdf run]
#SBATCH --job-name=mcmcpdf
#SBATCH --ntasks=32
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -u
card=${1:?give the run card} folder=${2:?give the output folder}
restarts=${SLURM_RESTART_COUNT:-0} most_restarts=100

# Only the first start may overwrite, or each would delete the work of the one before.
options=()
for option in "${@:3}"; do
    if [ "$option" != --overwrite ] || [ "$restarts" -eq 0 ]; then options+=("$option"); fi
done

# pmi2 suits MPICH; for Open MPI set SLURM_MPI_TYPE=pmix. --wait ends the job if one rank is killed.
srun --mpi="${SLURM_MPI_TYPE:-pmi2}" --wait=30 mcmcpdf run "$card" -o "$folder" "${options[@]}"
code=$?
if [ "$code" -eq 75 ] && [ "$restarts" -lt "$most_restarts" ]; then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$code"
