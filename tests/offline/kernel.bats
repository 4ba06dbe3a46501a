#!/usr/bin/env bats
# Profiles of the kernel from made-up recordings of a toy. tests/slow/kernel.bats has real kernels.
# shellcheck disable=SC2154,SC2030,SC2031 # set by the library, and by run

load ../lib/common
load ../lib/perf_data
load ../lib/profiles
load ../lib/toy_kernel

readonly LINKED=0xffffffff81000000 LOADED=0xffffffffa5e00000 MODULE_LOADED=0xffffffffc0321000
readonly ONLY_KERNEL=10 # PERF_SAMPLE_BRANCH_KERNEL and PERF_SAMPLE_BRANCH_ANY

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	toy_kernel vmlinux
	binary=vmlinux slide=$((LOADED - LINKED))
}

# at SYMBOL [BYTES]: where it lay in $binary, which had moved by $slide.
at() {
	printf '%x' $((0x$(nm "$binary" | awk -v name="$1" '$3 == name { print $1 }') + slide + ${2:-0}))
}

# spin FUNCTION [BYTES]: a sample of 10 runs, which start so far into the function's loop.
spin() {
	local branch
	branch="$(at "$1_end")/$(at "$1_top" "${2:-0}")/P"
	echo "sample 20 a" "$branch"{,,,,,,,,,,}
}

map_kernel() {
	echo "map 0 ffffffff $(at _text) 4000 $(at _text) 0 [kernel.kallsyms]_text"
	echo "build-id $(build_id "$binary") [kernel.kallsyms]"
}

# map_module FILE
map_module() {
	echo "map 0 ffffffff ${MODULE_LOADED#0x} 9000 0 0 /lib/modules/7/kernel/toy-fs.ko.xz"
	echo "build-id $(build_id "$1") /lib/modules/7/kernel/toy-fs.ko.xz"
}

record() {
	make_perf_data --filter "$ONLY_KERNEL" >perf.data
}

export_text() {
	run -0 "$SPGO_BPF" export perf.data --format llvm-text -o ours.txt "$@"
}

# assert_runs FUNCTION COUNT: of its hottest line.
assert_runs() {
	assert_equal "$1 $(awk -F '[: ]+' -v name="$1" '/^[^ ]/ { inside = $1 == name; next }
		inside && $3 > most { most = $3 } END { print most + 0 }' ours.txt)" "$1 $2"
}

@test "under KASLR, llvm-profgen --kernel gives the same profile, from perf.data and from its text" {
	{
		map_kernel
		spin plain
		spin plain
		echo "sample 21 a $(at callee)/$(at unlisted_top 5)/P $(at unlisted_top)/$(at callee)/P 401000/$(at unlisted)/P"
	} | record
	# perf itself uses the older kind of record for the kernel, and llvm-profgen reads no other.
	perf script -i perf.data -F ip,brstack --show-mmap-events |
		sed -E 's|MMAP2 -1/-1(.*) 08:01 0 0\]: r-xp|MMAP -1/0\1]: x|' >text
	llvm-profgen-19 --kernel --binary vmlinux --perfscript text --format text -o theirs.txt
	grep '^plain:[1-9]' theirs.txt
	"$SPGO_BPF" llvm-profgen --kernel --binary vmlinux --perfdata perf.data --format text -o ours.txt
	diff -u theirs.txt ours.txt
	"$SPGO_BPF" llvm-profgen --kernel --binary vmlinux --perfscript text --format text -o ours.txt
	diff -u theirs.txt ours.txt
}

@test "a text of the kernel needs --binary and one boot, and ignores what programs map" {
	text_of_boot() {
		local branch
		branch="0x$(at plain_end)/0x$(at plain_top)/P"
		echo "PERF_RECORD_MMAP -1/0: [0x$(at _text)(0x4000) @ 0x$(at _text)]: x [kernel.kallsyms]_text"
		printf 'PERF_RECORD_MMAP %s/1: [0x400000(0x1000) @ 0]: x /gone/%s\n' 7 app 8 other
		echo " $branch $branch"
	}
	text_of_boot >text
	run -0 "$SPGO_BPF" export text --binary vmlinux -o kernel.prof
	[[ $output != *"different files at the same addresses"* ]]
	run -1 "$SPGO_BPF" export text -o kernel.prof
	assert_contains "$output" "add --binary vmlinux"
	slide=0x200000 text_of_boot >>text
	run -1 "$SPGO_BPF" export text --binary vmlinux -o kernel.prof
	assert_contains "$output" "has the kernel at two addresses"
}

@test "the profile is flow-sensitive, and the advice is Kbuild's" {
	{ map_kernel && spin plain; } | record
	run -0 "$SPGO_BPF" export perf.data --debug-dir . -o kernel.prof
	assert_contains "$output" "make LLVM=1 CLANG_AUTOFDO_PROFILE=$PWD/kernel.prof"
	llvm-profdata-19 show --sample --show-sec-info-only kernel.prof | grep fs-discriminator
	run -0 "$SPGO_BPF" report perf.data --binary vmlinux
	assert_contains "$output" plain
	run "$SPGO_BPF" doctor vmlinux --profile kernel.prof
	assert_contains "$output" "It was built with CONFIG_AUTOFDO_CLANG=y"
	assert_contains "$output" "--kernel --debug-dir ."
	assert_contains "$output" "make LLVM=1 CLANG_AUTOFDO_PROFILE=$PWD/kernel.prof"
}

@test "the report names source files, even beside a discriminator of over 24 bits" {
	local version

	for version in 4 5; do
		toy_kernel vmlinux -gdwarf-$version -DFILE_WITH_LARGE_DISCRIMINATOR=$((version == 4))
		llvm-dwarfdump-19 --debug-line vmlinux | grep -w 33554432
		{ map_kernel && spin plain; } | record
		run -0 "$SPGO_BPF" report perf.data --binary vmlinux
		assert_contains "$output" "plain  toy_kernel.c:"
	done
}

@test "the image may be placed by _text, by _stext or by its start, and such recordings add up" {
	local mapping number=0

	for mapping in "$(at _text) 4000 $(at _text) 0 [kernel.kallsyms]_text" \
		"$(at _stext) 4000 $(at _stext) 0 [kernel.kallsyms]_stext" \
		"15600000 ffffffffaa9fffff $(at _stext) 0 [kernel.kallsyms]_stext" \
		"$(at _text) 4000 0 0 [kernel.kallsyms]"; do
		{ echo "map 0 ffffffff $mapping" && map_kernel | sed 1d && spin plain; } | record
		export_text --binary vmlinux
		assert_runs plain 10
		mv perf.data $((++number)).data
	done
	"$SPGO_BPF" merge ./*.data -o out
	"$SPGO_BPF" export out --binary vmlinux --format llvm-text -o ours.txt
	assert_runs plain 40
}

@test "counts are the same wherever the kernel lay, even if its mapping reaches generated code" {
	local base

	for base in 0xffffffff81000000 0xffffffffbfe00000; do
		slide=$((base - LINKED))
		{
			echo "map 0 ffffffff $(at _text) 7e000000 $(at _text) 0 [kernel.kallsyms]_text"
			map_kernel | sed 1d
			spin plain
			echo "sample 21 a ffffffffc0001010/$(at plain)/P $(at ftrace_top)/ffffffffc0001000/P"
		} | record
		"$SPGO_BPF" merge perf.data -o "out-$base"
		"$TEST_TOOLS/dump_counts" "out-$base" | grep -E '^(program|segment|edge) ' >"$base"
	done
	grep -c '^edge' 0xffffffff81000000
	diff 0xffffffff81000000 0xffffffffbfe00000
}

spin_at_each_site() {
	local name
	for name in plain unlisted ftrace static_call jump_label paravirt alternative; do
		spin $name
	done
	spin retpoline 2 # a return to the end of a shorter call
	spin cfi 3
}

assert_sites_are_kept() {
	local name
	for name in plain ftrace static_call jump_label paravirt alternative retpoline cfi; do
		assert_runs $name 10
	done
	assert_runs unlisted 0
	assert_contains "$output" "dropped 11.1% of the runs"
}

@test "runs over each kind of patched site are kept, and those over an ordinary call are dropped" {
	local form

	for form in '.long 0; .byte 10, 0' '.short 0; .byte 10, 0' '.short 0; .byte 10, 0, 0'; do
		toy_kernel vmlinux "-DALTERNATIVE=\"$form\""
		{ map_kernel && spin_at_each_site; } | record
		export_text --binary vmlinux
		assert_sites_are_kept
	done
}

@test "an indirect call that is patched stays a call, which no run crosses" {
	{ map_kernel && spin plain && spin plain && spin retpoline; } | record
	export_text --binary vmlinux
	assert_runs retpoline 0
}

@test "a call that enters at a function's preamble counts once as a call of the function" {
	toy_kernel vmlinux -fpatchable-function-entry=16,16
	objcopy --add-symbol "__pfx_plain=.text:$((0x$(at plain -16) - LOADED))" vmlinux
	{
		map_kernel
		echo "sample 20 a $(at plain_end)/$(at plain_top)/P $(at plain -5)/$(at plain -1)/P $(at retpoline_top 3)/$(at plain -16)/P"
	} | record
	export_text --binary vmlinux
	grep -x 'plain:[1-9][0-9]*:1' ours.txt
	grep ' plain:1$' ours.txt
}

@test "a module's patched sites and debug info are read, from either compiler, compressed or apart" {
	binary=toy-fs.ko slide=$MODULE_LOADED
	for compiler in clang-19 gcc; do
		TOY_CC=$compiler toy_module toy-fs.ko mod_unload -gz
		{ map_module toy-fs.ko && spin_at_each_site; } | record
		export_text --binary toy-fs.ko
		assert_sites_are_kept
	done
	objcopy --only-keep-debug toy-fs.ko toy-fs.ko.debug
	strip --strip-debug toy-fs.ko
	export_text --binary toy-fs.ko --debug-file toy-fs.ko.debug
	assert_sites_are_kept
}

@test "a module's sections lie as the kernel lays them out, and it joins the kernel's profile" {
	local options size

	mkdir -p tree/fs && cp vmlinux tree
	for options in mod_unload never_unloads; do
		toy_module tree/fs/toy-fs.ko $options -fdebug-info-for-profiling -mllvm -enable-fs-discriminator \
			-falign-functions=256
		binary=vmlinux slide=$((LOADED - LINKED))
		{ map_kernel && spin plain && map_module tree/fs/toy-fs.ko; } >script
		# .text, then .exit.text in a kernel that keeps it, and never .init.text.
		size=$(size -A tree/fs/toy-fs.ko | awk '$1 == ".text" { print int(($2 + 255) / 256) * 256 }')
		[[ $options != mod_unload ]] || size=$((size + 256))
		binary=tree/fs/toy-fs.ko slide=$((MODULE_LOADED + size))
		spin unlikely | cat script - | record
		export_text --debug-dir tree
		assert_runs plain 10
		assert_runs unlikely 10
	done
	export_text --debug-file vmlinux
	assert_contains "$output" "the profile lacks a module: found no toy_fs.ko with build id"
}

@test "generated code within the size that perf gives a module is no part of that module" {
	local generated=ffffffffc0328000/ffffffffc0327f00/P

	toy_module toy-fs.ko mod_unload -fdebug-info-for-profiling -mllvm -enable-fs-discriminator
	{
		map_kernel && spin plain && map_module toy-fs.ko
		printf 'sample 21 a %s\n' "$generated $generated $generated $(at plain_end)/ffffffffc0327f00/P"{,,,,,,,,,}
		echo "sample 22 a ffffffffc0328000/$(at plain_top)/P"
	} >script
	record <script
	export_text --debug-dir .
	[[ $output != *toy-fs* ]]

	binary=toy-fs.ko slide=$MODULE_LOADED
	spin ftrace | cat script - | record
	export_text --debug-dir .
	[[ $output != *dropped* ]]
	assert_runs plain 10
	assert_runs ftrace 10
}

@test "a hot module that is found, but stripped, is left out with a warning" {
	toy_module toy-fs.ko mod_unload
	strip --strip-debug toy-fs.ko
	{ map_kernel && spin plain && map_module toy-fs.ko; } >script
	binary=toy-fs.ko slide=$MODULE_LOADED
	spin ftrace | cat script - | record
	export_text --debug-dir .
	assert_contains "$output" "the profile lacks the module $PWD/toy-fs.ko, which has no debug info"
	assert_runs plain 10
}

@test "a recording of both modes gives the program's counts, unless a kernel is named" {
	{
		map_kernel
		spin plain
		echo "map 1 a 10000 2000 1000 1 /gone/app"
		echo "sample 22 a 10030/10100/P 10010/10020/P"
	} | make_perf_data --filter 8 >perf.data
	run -0 "$SPGO_BPF" merge perf.data -o out
	assert_contains "$output" "skipped 11 in the kernel"
	export_text --binary vmlinux
	assert_contains "$output" "skipped 2 in user space"
	assert_runs plain 10
}

@test "a stripped copy beside the counts does not hide the file with debug info" {
	{ map_kernel && spin plain; } | record
	"$SPGO_BPF" merge perf.data -o out
	mkdir -p "out/binaries/$(build_id vmlinux)"
	strip --strip-debug vmlinux -o "out/binaries/$(build_id vmlinux)/vmlinux"
	"$SPGO_BPF" export out --debug-dir . --format llvm-text -o ours.txt
	assert_runs plain 10
}

@test "in a directory that both share, a program's build gets no counts of the kernel" {
	{ map_kernel && spin plain; } | record
	"$SPGO_BPF" merge perf.data -o out
	install -D vmlinux "out/binaries/$(build_id vmlinux)/vmlinux"
	clang-19 -O2 -g -fdebug-info-for-profiling "$WORKLOADS/biased.c" -o app
	random_edges app | store_counts app out
	run -0 "$SPGO_BPF" build --profile out -- clang-19 -O2 "$WORKLOADS/biased.c" -o rebuilt
	assert_contains "$output" "using the counts of $PWD/app"
	[[ $output != *vmlinux* ]]
	"$SPGO_BPF" export out --program vmlinux --format llvm-text -o ours.txt
	assert_runs plain 10
}

@test "what cannot become a kernel's profile is refused, with the cause" {
	{ echo "map 0 ffffffff 0 0 0 0 [kernel.kallsyms]_text" && spin plain; } | record
	run -1 "$SPGO_BPF" merge perf.data -o out
	assert_contains "$output" "kernel.kptr_restrict"

	{ map_kernel && spin plain; } | record
	run -1 "$SPGO_BPF" export perf.data -o kernel.prof
	assert_contains "$output" "found no vmlinux with build id $(build_id vmlinux)"
	toy_kernel other -O1 -Dplain=plain2
	run -1 "$SPGO_BPF" export perf.data --binary other -o kernel.prof
	assert_contains "$output" "but the counts are for [kernel]/vmlinux"
	run -2 "$SPGO_BPF" llvm-profgen --kernel --binary /bin/true --perfdata perf.data -o kernel.prof
	assert_contains "$output" "is neither a kernel nor a module"
	[[ ! -e kernel.prof ]]
}

# Their kernels are not at hand. One without symbols is not checked against the branches.
@test "real recordings give the kernel's branches as perf shows them" {
	local recording base from to

	require_shared
	echo '.skip 0x1000000' | as -o blank.o
	for recording in amd:9da00000 intel-kernel-and-user:b4200000 system-wide:96600198; do
		base=0xffffffff${recording#*:} recording=$SHARED/recordings/${recording%:*}/perf.data
		ld --strip-all -Ttext=$LINKED --entry $LINKED blank.o -o blank \
			--build-id="0x$(perf buildid-list --force -i "$recording" | awk '/kallsyms/ { print $1 }')"
		"$SPGO_BPF" export "$recording" --binary blank --format counts -o counts
		sed -n 's/^\(f.*->.*\):.*/\1/p' counts | sort >ours
		perf script --force -i "$recording" -F brstack | grep -oE '(0xffffffff[89ab]\w{7}/){2}' | sort -u |
			while IFS=/ read -r from to; do
				printf '%x->%x\n' $((from - base + LINKED)) $((to - base + LINKED))
			done | sort >theirs
		[[ -s ours ]]
		assert_equal "$(comm -23 ours theirs)" ''
		# Those on a wrong path are left out, and so are Skylake's newest.
		(($(wc -l <ours) * 10 >= $(wc -l <theirs) * 9))
	done
}
