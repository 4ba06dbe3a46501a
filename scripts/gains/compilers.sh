# shellcheck shell=bash
# The compilers that the gain benchmarks know, and the flags of each kind of build.

# shellcheck source=scripts/lib/conda.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/conda.sh"

# compiler_fits NAME: whether it compiles $LANGUAGE.
compiler_fits() {
	if [[ $LANGUAGE == rust ]]; then [[ $1 == rustc ]]; else [[ $1 != rustc ]]; fi
}

# compiler_obstacle NAME: prints why it cannot be had, if so.
compiler_obstacle() {
	case $1 in
	rustc) command -v rustc >/dev/null || echo "rustc is not on PATH (sudo changes that)" ;;
	gcc-*)
		command -v "$1" micromamba >/dev/null ||
			echo "$1 is not on PATH, nor is micromamba, which would install it from conda-forge"
		;;
	esac
}

# compiler_llvm NAME: prints the release of LLVM whose tools read its counters.
compiler_llvm() {
	if [[ $1 == rustc ]]; then rustc -vV | sed -n 's/^LLVM version: \([0-9]*\).*/\1/p'; else echo "${1#*-}"; fi
}

# compiler_packages NAME
compiler_packages() {
	case $1 in
	clang-*) echo "$1" "llvm-${1#*-}" "libclang-rt-${1#*-}-dev" ;;
	rustc) echo "llvm-$(compiler_llvm rustc)" ;;
	esac
}

# compiler_describe gcc-N|clang-N|rustc
#
# Sets `family`, `driver` for $LANGUAGE, `optimization`, `plain_flags`, which suffice for a line profile,
# `lto_flags`, and `tuned_flags`: those of ours that also suit instrumented PGO.
# shellcheck disable=SC2034 # for the callers
compiler_describe() {
	local name=$1
	family=${name%-*}
	[[ $LANGUAGE == c++ ]] && name=${name/gcc/g++} && name=${name/clang/clang++}
	driver=$name optimization=-O2
	case $family in
	gcc)
		plain_flags=(-O2 -g) tuned_flags=(-fprofile-partial-training) lto_flags=(-flto)
		command -v "$name" >/dev/null || driver=$(conda_gcc "${name##*-}" "${name%-*}")
		;;
	clang)
		plain_flags=(-O2 -gline-tables-only -fdebug-info-for-profiling)
		tuned_flags=(-mllvm -pgso=false -mllvm -inline-cold-callsite-threshold=225)
		lto_flags=(-flto=thin -fuse-ld=lld -Qunused-arguments "-Wl,--thinlto-cache-dir=lto-cache")
		;;
	rustc)
		plain_flags=(-Copt-level=3 -Cdebuginfo=1 -Zdebug-info-for-profiling)
		optimization=-Copt-level=3 tuned_flags=(-Cllvm-args=-{pgso=false,inline-cold-callsite-threshold=225})
		lto_flags=(-Clto=thin)
		export RUSTC_BOOTSTRAP=1
		;;
	esac
}

compiler_instrument_flag() {
	case $family in
	gcc) echo -fprofile-generate ;;
	clang) echo "-fprofile-generate=$1" ;;
	rustc) echo "-Cprofile-generate=$1" ;;
	esac
}

# compiler_take_counters BUILD RAW: brings the counters of the instrumented BUILD, which LLVM wrote
# to the directory RAW, into the current directory. Prints the flag that applies them there.
compiler_take_counters() {
	if [[ $family == gcc ]]; then
		(cd "$1" && find . -name '*.gcda' -exec cp --parents --target-directory "$OLDPWD" {} +) &&
			echo -fprofile-use
		return
	fi
	"llvm-profdata-$(compiler_llvm "$COMPILER")" merge "$2" -o counters.profdata || return
	if [[ $family == rustc ]]; then printf -- -C; else printf -- -f; fi
	echo "profile-use=$PWD/counters.profdata"
}
