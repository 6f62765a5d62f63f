#!/bin/bash
# Independent runs, one for each index of the array.
# One card with the seeds 1 to 4, into DIR/seed-1 to DIR/seed-4:
#     sbatch --array=1-4 jobs/array.sbatch DIR CARD
# Three cards, into DIR/1-a, DIR/2-b and DIR/3-c:
#     sbatch --array=1-3 jobs/array.sbatch DIR a.yaml b.yaml c.yaml
#SBATCH --job-name=mcmcpdf
#SBATCH --nodes=1
#SBATCH --ntasks=3
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@60
set -eu
folder=${1:?give the output folder} index=${SLURM_ARRAY_TASK_ID:?submit with --array}
cards=("" "${2:?give at least one run card}" "${@:3}")

if [ $# -eq 2 ]; then
    run=("${cards[1]}" -o "$folder/seed-$index" --seed "$index")
else
    card=${cards[index]:?the array must count the cards from 1}
    run=("$card" -o "$folder/$index-$(basename "$card" .yaml)")
fi
exec mpirun -n "$SLURM_NTASKS" mcmcpdf run "${run[@]}"
