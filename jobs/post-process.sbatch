#!/bin/bash
# The summary and report of a run, as a job that waits for it:
#     job=$(sbatch --parsable jobs/one-node.sbatch CARD DIR)
#     sbatch --dependency=afterany:$job jobs/post-process.sbatch DIR
# After an array over seeds, it first merges DIR/seed-* into DIR/merged. With `afterany` it also runs after
# failed checks, which is when the report is needed most, and it ends with the summary's exit code.
#SBATCH --job-name=mcmcpdf-report
#SBATCH --ntasks=1
#SBATCH --time=00:30:00
set -u
folder=${1:?give the folder of the run}

shopt -s nullglob
seeds=("$folder"/seed-*/)
if [ ${#seeds[@]} -gt 0 ]; then
    folder=$folder/merged
    mcmcpdf merge "${seeds[@]}" -o "$folder"
else
    mcmcpdf summary "$folder"
fi
code=$?
if [ "$code" -eq 0 ] || [ "$code" -eq 3 ]; then
    mcmcpdf report "$folder" || exit
fi
exit "$code"
