#!/usr/bin/env bats
# Profiles of real kernels, recorded by the kernel's own driver on an emulated PMU. The scenarios in
# tests/guest say how. The figures that docs/results.md gives are printed.

load ../lib/common
load ../lib/perf_data
load ../lib/profgen
load ../guest/results
source "$SPGO_ROOT/tests/guest/kernel_debug_info.sh"

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# play KERNEL SCRIPT [OPTION...]: once for all tests.
play() {
	# shellcheck disable=SC2034 # for judge
	KERNELS=("$1")
	[[ ! -e $BATS_FILE_TMPDIR/$1/perf ]] || return 0
	RESULTS=$BATS_FILE_TMPDIR/$1 "$SPGO_ROOT/tests/guest/run" --pmu-model zen4 --timeout 3600 \
		--share "$BATS_FILE_TMPDIR/$1" "${@:3}" "$1" "$SPGO_ROOT/tests/guest/$2"
}

# without_sites VMLINUX COPY: the same code and debug info, but no list of the sites that it patches.
without_sites() {
	local section renames=()

	for section in .altinstructions .parainstructions .retpoline_sites .return_sites .cfi_sites; do
		renames+=(--rename-section "$section=.unlisted$section")
	done
	llvm-objcopy-19 "${renames[@]}" --wildcard --strip-symbol '__start_mcount_loc' \
		--strip-symbol '__start_static_call_sites' --strip-symbol '__start___jump_table' "$1" "$2"
}

# dropped_percent INPUT ELF PATH: of the runs that are counted under that path.
dropped_percent() {
	"$SPGO_BPF" export "$1" --binary "$2" --format counts --quiet -o kept
	our_edges "$1" | awk -v path="$3" '
		FILENAME == "kept" { if (split($0, field, /[-:]/) == 3 && !/>/) kept += field[3]; next }
		$1 == path && $4 != "none" { all += $5 }
		END { printf "%.3f\n", 100 * (all - kept) / all }' kept -
}

# few_runs_are_dropped INPUT ELF PATH
few_runs_are_dropped() {
	local percent
	percent=$(dropped_percent "$@")
	echo "# $1, $3: $percent% of the runs are dropped" >&3
	jq --exit-status '. < 1' <<<"$percent"
}

# has_functions PROFILE NAME...
has_functions() {
	local name
	llvm-profdata-19 merge --sample --text "$1" -o profile.txt
	for name in "${@:2}"; do
		grep "^$name:[1-9]" profile.txt
	done
}

has_one_profile() {
	exited_with 0
	log_has "rebuild with make LLVM=1 CLANG_AUTOFDO_PROFILE=/dev/shm/recorder/out/vmlinux.prof"
	assert_equal "$(echo out/*.prof)" out/vmlinux.prof
	status_is '(.lost | add) == 0'
}

# Debian's kernel has ftrace, static calls, paravirtualization and thunks for calls and returns.
@test "under 1% of the runs of Debian's kernel and its module are dropped" {
	local vmlinux module

	DEBUG_INFO=$(kernel_debug_info 6.12)
	export DEBUG_INFO
	vmlinux=$(find "$DEBUG_INFO" -name 'vmlinux-*') module=$(find "$DEBUG_INFO" -name loop.ko)
	# The mitigation of SRSO logs a warning under an emulator.
	play 6.12 debian_kernel_scenarios --append 'mitigations=auto spec_rstack_overflow=off'

	judge recorder has_one_profile
	judge recorder has_functions out/vmlinux.prof vfs_read 'loop_[a-z_]*'
	judge recorder few_runs_are_dropped out "$vmlinux" '[kernel]/vmlinux'
	judge recorder few_runs_are_dropped out "$module" '[kernel]/loop.ko'
	judge perf few_runs_are_dropped perf.data "$vmlinux" '[kernel]/vmlinux'
	without_sites "$vmlinux" unlisted
	echo "# without the lists of sites: $(dropped_percent perf.data unlisted '[kernel]/vmlinux')%" >&3

	judge one-process "$SPGO_BPF" export out --debug-dir "$DEBUG_INFO" -o one.prof
	judge one-process has_functions one.prof pipe_read
	run -1 grep '^v9fs_dir_readdir\|^iterate_dir' profile.txt
}

@test "a kernel with CONFIG_AUTOFDO_CLANG is recorded, by us and by perf" {
	play autofdo autofdo_scenarios
	judge recorder has_one_profile
	judge recorder has_functions out/vmlinux.prof link_path_walk 'v9fs_[a-z_]*'
	llvm-profdata-19 show --sample --show-sec-info-only out/vmlinux.prof | grep fs-discriminator
	judge recorder "$SPGO_BPF" doctor "$(kernel_image autofdo)/vmlinux" --profile out/vmlinux.prof
	judge perf exited_with 0
}

@test "a rate that the budget sets gives a profile of the kernel too" {
	play autofdo autofdo_scenarios
	judge budget exited_with 3 # there is no time for enough samples
	judge budget has_functions out/vmlinux.prof '[a-z_]*'
}

# functions_between VMLINUX FIRST END NAMES: those in the file NAMES whose functions lie between two symbols.
functions_between() {
	LC_ALL=C nm --numeric-sort "$1" | awk -v first="$2" -v end="$3" '
		FILENAME == "-" { address[$3] = $1 ""; next }
		$1 in address && address[$1] >= address[first] && address[$1] < address[end]' - "$4"
}

# called_from_hot_text VMLINUX
called_from_hot_text() {
	local range

	mapfile -t range < <(nm --numeric-sort "$1" | awk '$3 ~ /^__hot_text_(start|end)$/ { print "0x" $1 }')
	llvm-objdump-19 --disassemble --start-address="${range[0]}" --stop-address="${range[1]}" "$1" |
		sed -n 's/.* <\([^+>]*\)>$/\1/p'
}

@test "rebuilt with our profile, it boots, and its hot functions lie in .text.hot" {
	local before profile=$BATS_FILE_TMPDIR/autofdo/recorder/out/vmlinux.prof

	play autofdo autofdo_scenarios
	before=$(kernel_image autofdo)/vmlinux
	mkdir rebuilt
	(cd rebuilt && autofdo_kernel_rebuild "$profile" &>log) || fail "$(tail -n 30 rebuilt/log)"
	"$SPGO_ROOT/tests/guest/run" --timeout 900 "$PWD/rebuilt" "$SPGO_ROOT/tests/guest/kernel_workload" 1

	# The scheduler, locks and entry code have sections of their own, and some functions get inlined.
	llvm-profdata-19 merge --sample --text "$profile" -o - | awk -F : '/^[^ ]/ { print $1 }' >ranked
	functions_between "$before" __hot_text_end __noinstr_text_start ranked >movable
	functions_between rebuilt/vmlinux _stext _etext movable | sed -n 1,100p >hottest
	functions_between rebuilt/vmlinux __hot_text_start __hot_text_end hottest >in-hot-text
	# Once a function is inlined into its hot callers, the copy that remains is rightly cold.
	called_from_hot_text rebuilt/vmlinux | grep -xFf - hottest | { grep -vxFf in-hot-text || true; } >misplaced
	echo "# $(wc -l <in-hot-text) of the $(wc -l <hottest) hottest functions lie in .text.hot," \
		"which calls $(wc -l <misplaced) of the others" >&3
	(($(wc -l <in-hot-text) >= 67 && $(wc -l <misplaced) <= 8))
	assert_equal "$(functions_between "$before" __hot_text_start __hot_text_end hottest)" ''
}

# lines_of PROFILE: each line's count, after the path of inlined calls that leads to it.
lines_of() {
	awk '{ depth = match($0, /[^ ]/) - 1 }
		depth && $2 ~ /^[0-9]+$/ { print path[depth - 1] $1, $2; next }
		{ name = $0; sub(/(:[0-9]+)+$/, "", name); gsub(/ /, "", name); path[depth] = path[depth - 1] name "/" }' "$1" |
		LC_ALL=C sort
}

@test "its profile is that of llvm-profgen --kernel, but where runs cross patched sites" {
	local vmlinux recording=$BATS_FILE_TMPDIR/autofdo/perf/perf.data

	play autofdo autofdo_scenarios
	vmlinux=$(kernel_image autofdo)/vmlinux
	profgen "$vmlinux" --kernel --perfdata "$recording" --format text -o theirs.txt
	without_sites "$vmlinux" unlisted
	"$SPGO_BPF" llvm-profgen --kernel --binary unlisted --perfdata "$recording" --format text -o ours.txt
	# llvm-profgen also gives a function the lines of the weak one that it overrides, with no counts.
	sed -i -E '/^ .*: ?0$/d' ours.txt theirs.txt
	assert_agreement "$vmlinux"
	lines_of theirs.compared >theirs.lines

	"$SPGO_BPF" llvm-profgen --kernel --binary "$vmlinux" --perfdata "$recording" --format text -o ours.txt
	lines_of ours.txt | LC_ALL=C join -a 2 -e 0 -o 1.2,2.2 - theirs.lines | awk '
		{ lines++; equal += $1 == $2; lower += $1 < $2 }
		END { printf "# %d counted lines are equal without the lists of sites, and %d with them; %d are lower\n",
			lines, equal, lower; exit lines < 1000 || lower }' >&3
}
