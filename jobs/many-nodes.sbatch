#!/bin/bash
# One run over several nodes, which must all see DIR:
#     sbatch jobs/many-nodes.sbatch CARD DIR [options of mcmcpdf run]
# Give the card at least one block for each worker: sampler.chains / sampler.block_size >= ranks - 1.
#SBATCH --job-name=mcmcpdf
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=32
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@120
set -eu
card=${1:?give the run card} folder=${2:?give the output folder}

# pmi2 suits MPICH; for Open MPI set SLURM_MPI_TYPE=pmix. --wait ends the job if one rank is killed.
srun --mpi="${SLURM_MPI_TYPE:-pmi2}" --wait=30 mcmcpdf run "$card" -o "$folder" "${@:3}"
