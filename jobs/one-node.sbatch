#!/bin/bash
# One run on one node:
#     sbatch jobs/one-node.sbatch CARD DIR [options of mcmcpdf run]
# Activate the environment before submitting. If the job ends with exit code 75, submit it again.
#SBATCH --job-name=mcmcpdf
#SBATCH --nodes=1
#SBATCH --ntasks=8
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@60
set -eu
card=${1:?give the run card} folder=${2:?give the output folder}

# B: signals this shell alone, so mpirun must take its place. Open MPI passes on no other form.
exec mpirun -n "$SLURM_NTASKS" mcmcpdf run "$card" -o "$folder" "${@:3}"
