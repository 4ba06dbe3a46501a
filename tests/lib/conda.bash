# shellcheck shell=bash
# Tools that Debian 12 lacks, from conda-forge: `load ../lib/conda`, after common.

# shellcheck source=scripts/lib/conda.sh
source "$SPGO_ROOT/scripts/lib/conda.sh"
