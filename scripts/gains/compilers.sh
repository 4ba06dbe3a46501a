# shellcheck shell=bash
# The compilers that the gain benchmarks know, and the flags of each kind of build.

# shellcheck source=scripts/lib/conda.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/conda.sh"

# compiler_fits NAME: whether it compiles $LANGUAGE.
compiler_fits() {
	if [[ $LANGUAGE == rust ]]; then [[ $1 == rustc ]]; else [[ $1 != rustc ]]; fi
}

# compiler_describe gcc-N|clang-N|rustc
#
# Sets `family`, `driver` for $LANGUAGE, and `plain_flags`: those of the build that is recorded.
# shellcheck disable=SC2034 # for the callers
compiler_describe() {
	local name=$1
	family=${name%-*}
	[[ $LANGUAGE == c++ ]] && name=${name/gcc/g++} && name=${name/clang/clang++}
	driver=$name
	case $family in
	gcc)
		plain_flags=(-O2 -g)
		command -v "$name" >/dev/null || driver=$(conda_gcc "${name##*-}" "${name%-*}")
		;;
	clang) plain_flags=(-O2 -gline-tables-only -fdebug-info-for-profiling) ;;
	rustc)
		plain_flags=(-Copt-level=3 -Cdebuginfo=1 -Zdebug-info-for-profiling)
		export RUSTC_BOOTSTRAP=1
		;;
	esac
}

# compiler_sample_flags BINARY PROFILE: prints, one on a line, the flags that `doctor` recommends
# for the optimized build, so that what is measured is what users get.
compiler_sample_flags() {
	local command
	command=$("$SPGO_BPF" doctor "$1" --profile "$2" --json | jq -er .commands.rebuild) &&
		xargs printf '%s\n' <<<"$command" | sed -n '/^-/,$p'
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
	local llvm
	if [[ $family == gcc ]]; then
		(cd "$1" && find . -name '*.gcda' -exec cp --parents --target-directory "$OLDPWD" {} +) &&
			echo -fprofile-use
		return
	fi
	llvm=$("$driver" --version --verbose 2>&1 | sed -En 's/.*(LLVM version:|clang version) ([0-9]+).*/\2/p')
	"llvm-profdata-${llvm%%$'\n'*}" merge "$2" -o counters.profdata || return
	if [[ $family == rustc ]]; then printf -- -C; else printf -- -f; fi
	echo "profile-use=$PWD/counters.profdata"
}
