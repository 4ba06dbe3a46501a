# shellcheck shell=bash
# Tools that Debian 12 lacks, from conda-forge: `load ../lib/conda`, after common.

conda_install() {
	micromamba create --quiet --yes --prefix "$PWD/prefix" --override-channels -c conda-forge "$@"
}

# conda_prefix NAME PACKAGE...: prints the prefix of a cached installation.
conda_prefix() {
	local entry
	entry=$(cached "conda-$1" conda_install "${@:2}") && echo "$entry/prefix"
}
