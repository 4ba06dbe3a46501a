# shellcheck shell=bash
# Tools that Debian 12 lacks, from conda-forge. It takes micromamba.

# shellcheck source=scripts/lib/cache.sh
source "$(dirname "${BASH_SOURCE[0]}")/cache.sh"

conda_install() {
	micromamba create --quiet --yes --prefix "$PWD/prefix" --override-channels -c conda-forge "$@"
}

# conda_prefix NAME PACKAGE...: prints the prefix of a cached installation.
conda_prefix() {
	local entry
	entry=$(cached "conda-$1" conda_install "${@:2}") && echo "$entry/prefix"
}

# conda_gcc VERSION gcc|g++: prints the path of a compiler.
conda_gcc() {
	local prefix
	prefix=$(conda_prefix "gcc-$1" "gcc_impl_linux-64=$1" "gxx_impl_linux-64=$1") &&
		echo "$prefix/bin/x86_64-conda-linux-gnu-$2"
}

# conda_native_flags COMPILER: conda-forge's GCC comes with a C library of its own, which the machine's other
# libraries do not fit. Prints the flags that make it use the machine's; or nothing, for another compiler.
conda_native_flags() {
	local triplet=x86_64-linux-gnu
	[[ $1 != *-conda-* ]] || echo "--sysroot=/ -B/usr/lib/$triplet -idirafter/usr/include/$triplet" \
		"-Wl,-rpath-link=/usr/lib/$triplet"
}
