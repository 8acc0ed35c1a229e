#!/bin/sh
# Runs teebox as a Slurm job array, and merges the shards into OUT/report. Waits, and exits as the merge does.
#
#   slurm.sh SHARDS OUT [ARGUMENTS OF teebox run…]
#
# Start it in the home. The home, OUT and teebox must be at the same paths on every node. sbatch reads further options
# from its variables, such as SBATCH_PARTITION and SBATCH_TIMELIMIT.
set -eu

if [ $# -lt 2 ]; then
    echo "usage: $0 SHARDS OUT [ARGUMENTS OF teebox run...]" >&2
    exit 2
fi
shards=$1
out=$2
shift 2
# A new folder, so that no shard of an earlier run can stand in for one that never ran.
mkdir "$out"
job="$out/shard.sbatch"

cat >"$job" <<'JOB'
#!/bin/sh
#SBATCH --job-name=teebox
shards=$1
out=$2
shift 2
exec teebox run --shard "$SLURM_ARRAY_TASK_ID/$shards" --out "$out/shards/$SLURM_ARRAY_TASK_ID" "$@"
JOB

# A shard that fails or dies does not end the script: the merge says what went wrong.
sbatch --wait --array="1-$shards" --output="$out/shard-%a.log" "$job" "$shards" "$out" "$@" || true
exec teebox report "$out"/shards/* --out "$out/report"
