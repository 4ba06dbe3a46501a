#!/usr/bin/env bats
# Each test makes a mistake, follows the printed remedy, and sees the finding go.
# shellcheck disable=SC2016,SC2030,SC2031,SC2046,SC2086,SC2154,SC2206 # sed programs; lists of flags; `run` sets output

load ../lib/common
load ../lib/profiles
load ../lib/conda
load ../lib/doctor
load ../lib/go

SOURCE=$BATS_TEST_DIRNAME/../workloads/edited.c

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	clang-19 -O2 $CLANG_PROFILING "$SOURCE" -o app
	gcc -O2 -g "$SOURCE" -o gcc-app
	for program in app gcc-app; do
		traced_edges $program | store_counts $program spgo-out
	done
	"$SPGO_BPF" export spgo-out --binary app -o app.prof
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp -r "$BATS_FILE_TMPDIR"/* .
}

# mends_by_flags STATUS CHECK WORDS COMPILER FLAG...
mends_by_flags() {
	"${@:4}" "$SOURCE" -o built
	examine "$1" built
	finds "$2" "$3"
	"${@:4}" $(advice flags) "$SOURCE" -o built
	is_healthy built
}

# bats test_tags=quick
@test "the rebuild has the flags of the compiler's release, and a GCC that gains little is told" {
	gcc -O2 -g "$SOURCE" -o app
	run -0 "$SPGO_BPF" doctor app
	assert_contains "$output" "GCC before 16 gains little"
	run -0 "$SPGO_BPF" doctor app --gcc-version 16
	assert_contains "$output" " -fprofile-partial-training -fauto-profile="
	clang-19 -O2 -g -fdebug-info-for-profiling "$SOURCE" -o app
	run -0 "$SPGO_BPF" doctor app
	assert_contains "$output" " $CLANG_TUNING -fprofile-sample-use="
	[[ $output != *"gains little"* ]]
}

@test "a profile in place of the binary" {
	"$SPGO_BPF" export spgo-out --binary app --format llvm-text -o app.txt
	"$SPGO_BPF" export spgo-out --binary app --format pprof -o app.pgo
	"$SPGO_BPF" export spgo-out --binary gcc-app -o app.afdo
	for profile in app.{prof,txt,pgo,afdo} spgo-out; do
		run -1 "$SPGO_BPF" doctor "$profile"
		assert_contains "$output" "spgo-bpf doctor ELF --profile $profile"
	done
	touch empty
	for other in "$SOURCE" empty; do
		run -1 "$SPGO_BPF" doctor "$other"
		assert_contains "$output" "is not a whole ELF"
	done
}

# bats test_tags=quick
@test "no -g" {
	mends_by_flags 1 debug-info 'no debug info' gcc -O2
	mends_by_flags 1 debug-info 'no debug info' clang-19 -O2
	jq -e '.binary | .compiler == "clang" and (.compiler_version | startswith("19."))' doctor.json
}

@test "clang without -fdebug-info-for-profiling" {
	mends_by_flags 1 profiling-info 'edited.c, lacks debug info for profiling' clang-19 -O2 -gline-tables-only
	SOURCE=$WORKLOADS/biased.c mends_by_flags 1 profiling-info biased.c clang-19 -O2 -g
	clang-19 -O2 -g "$WORKLOADS/biased.c" -o built
	run -1 "$SPGO_BPF" doctor built
	assert_contains "$output" $'Build it again with:\n           -fdebug-info-for-profiling\n'
}

@test "no optimization, and no build id" {
	mends_by_flags 0 optimization 'not optimized' gcc -g
	mends_by_flags 0 optimization 'not optimized' gcc -O2 -Og -g
	mends_by_flags 0 optimization 'not optimized' clang-19 $CLANG_PROFILING
	mends_by_flags 0 build-id 'no build id' gcc -O2 -g -Wl,--build-id=none
}

@test "debug info for only a little of the code, lost .dwo files, and instrumentation" {
	gcc -O2 -c "$SOURCE" -o main.o
	gcc -O2 -g -x c -c - -o small.o <<<'int small(void) { return 1; }'
	gcc main.o small.o -o built
	examine 0 built
	finds coverage '4 of its 5 functions'

	clang-19 -O2 -g -fdebug-info-for-profiling -gsplit-dwarf -c "$SOURCE" -o split.o
	clang-19 split.o -o built
	is_healthy built
	rm split.dwo
	examine 1 built
	finds debug-info '.dwo files cannot be found'
	clang-19 -O2 -g -fdebug-info-for-profiling -gsplit-dwarf $(advice flags) "$SOURCE" -o built
	is_healthy built

	gcc -O2 -g -fprofile-generate "$SOURCE" -o built
	examine 0 built
	jq -e 'any(.findings[]; .check == "instrumentation" and (.remedy | contains("-fprofile-generate")))' doctor.json
}

@test "stripped, with no debug file" {
	objcopy --only-keep-debug app elsewhere
	strip app
	examine 1 app --profile app.prof
	finds debug-file 'It is stripped, and no debug file'
	command=$(advice command)
	run -0 eval "${command/FILE/elsewhere}"
	assert_contains "$output" "Its debug info is in $PWD/elsewhere"
	assert_contains "$output" "--debug-file $PWD/elsewhere -- ./app"
}

@test "the wrong binary" {
	clang-19 -O2 $CLANG_PROFILING "$WORKLOADS/biased.c" -o other
	examine 1 other --profile app.prof
	finds wrong-binary 'app.prof is mostly for another binary'
	examine 1 other --profile spgo-out
	finds wrong-binary 'holds no counts for the build id of other'
	require_bpf
	record_as_advised "$(advice command)"
	examine 0 other --profile spgo-out
	is_healthy other --profile spgo-out/other.prof
}

@test "a profile for another GCC version, or another compiler" {
	for version in 11 16; do
		"$SPGO_BPF" export spgo-out --binary gcc-app --gcc-version $version -o old.afdo
		is_healthy gcc-app --profile old.afdo --gcc-version $version
		examine 1 gcc-app --profile old.afdo
		finds profile-format "will not read old.afdo: it is for GCC $version"
		run ! gcc -O2 -fauto-profile=old.afdo -c "$SOURCE"
		eval "$(advice command)"
		is_healthy gcc-app --profile old.afdo
		eval "$(step rebuild) -Werror -c '$SOURCE'"
	done
	examine 1 app --profile old.afdo
	finds profile-format "it is in GCC's format"
	rm app.prof
	eval "$(advice command)"
	is_healthy app --profile app.prof
	is_healthy gcc-app --profile old.afdo
}

@test "commands use the directory that the profile is from, and spare the recorder's link" {
	mv spgo-out 'last week' && mkdir -p 'last week/profiles'
	"$SPGO_BPF" export 'last week' --binary gcc-app --gcc-version 16 -o kept.afdo
	cp kept.afdo expected && ln -s ../kept.afdo 'last week/gcc-app.afdo'
	examine 1 gcc-app --profile 'last week/gcc-app.afdo'
	assert_contains "$(step record)" "-o 'last week' --"
	eval "$(advice command)"
	is_healthy gcc-app --profile gcc-app.afdo
	cmp expected kept.afdo
}

@test "counts are judged by their number too, and the last lines rebuild from them" {
	traced_edges app >edges
	store_counts app few --samples 50 <edges
	examine 0 app --profile few
	finds samples 'too few'
	assert_contains "$(advice command)" '-o few -- ./app'
	multiply_edges 1000 <edges | store_counts app many --samples 100000
	is_healthy app --profile many
	rm -r app.prof spgo-out
	eval "$(step export)"
	eval "$(step rebuild) -Werror -c '$SOURCE'"
}

@test "the other compiler's profile of the same C++ source is not called stale" {
	build_shapes by-gcc g++ -O2 -g
	build_shapes by-clang clang++-19 -O2 $CLANG_PROFILING
	random_edges by-gcc 100 | store_counts by-gcc out
	"$SPGO_BPF" export out -o shapes.afdo
	examine 1 by-clang --profile shapes.afdo
	finds profile-format "it is in GCC's format"
}

@test "a Go program is not told that a C program's pprof profile fits" {
	use_go
	go build -o go-app "$WORKLOADS/calls.go"
	"$SPGO_BPF" export spgo-out --binary app --format pprof -o default.pgo
	examine 1 go-app --profile default.pgo
	finds wrong-binary 'go-app has 0 of'
}

# reseal PROFILE CHANGED: gives the changed profile a manifest, so that its match is known.
reseal() {
	jq --arg sum "$(sha256sum <"$2" | cut -d ' ' -f 1)" '.sha256 = $sum' "$1.manifest.json" >resealed
	mv resealed "$2.manifest.json"
}

@test "create_gcov's version 2, which crashes GCC" {
	# It is version 1 under another number.
	"$SPGO_BPF" export spgo-out --binary gcc-app --gcc-version 11 -o app.afdo
	printf '\2' | dd of=app.afdo bs=1 seek=4 conv=notrunc status=none
	reseal app.afdo app.afdo
	examine 1 gcc-app --profile app.afdo
	finds profile-format 'crashes the compiler'
}

@test "a profile from much older source" {
	sed '/top/a sink++;\nsink--;' "$SOURCE" | clang-19 -O2 $CLANG_PROFILING -x c - -o app
	examine 1 app --profile app.prof
	finds profile-match 'app.prof is stale'
	assert_contains "$(advice message)" 'Most has changed in work'
	require_bpf
	record_as_advised "$(advice command)"
	is_healthy app --profile spgo-out/app.prof
}

@test "names that differ by -funique-internal-linkage-names, either way" {
	build=(clang-19 -O2 $CLANG_PROFILING "$SOURCE")
	"${build[@]}" -funique-internal-linkage-names -o unique
	traced_edges unique | store_counts unique unique-out
	"$SPGO_BPF" export unique-out -o unique.prof
	is_healthy unique --profile unique.prof
	assert_contains "$(step rebuild)" ' -funique-internal-linkage-names '

	examine 1 app --profile unique.prof
	finds profile-names 'spells differently'
	"${build[@]}" $(advice flags) -o built
	is_healthy built --profile unique.prof
	examine 1 unique --profile app.prof
	"${build[@]}" -funique-internal-linkage-names $(advice flags) -o built
	is_healthy built --profile app.prof
}

# entry_counts PROFILE: how many functions clang gives counts to.
# Counts functions and not their notes, since those with equal counts share one.
entry_counts() {
	clang-19 -O2 -fprofile-sample-use="$1" -S -emit-llvm "$SOURCE" -o - |
		awk '/^define/ && match($0, /!prof ![0-9]+/) { users[substr($0, RSTART + 6, RLENGTH - 6)]++ }
			/function_entry_count", i64 [1-9][0-9]/ { functions += users[$1] }
			END { print functions + 0; exit !functions }'
}

@test "text is called untidy exactly when clang stumbles over it" {
	"$SPGO_BPF" export spgo-out --binary app --format llvm-text -o clean
	sed 's/$/\r/; 1i# a comment ' clean >crlf
	reseal clean crlf
	is_healthy app --profile crlf
	assert_equal "$(entry_counts crlf)" "$(entry_counts clean)"
	printf '\xef\xbb\xbf' | cat - clean >marked
	sed 's/$/ /' clean >blanks
	for file in marked blanks; do
		[[ $(entry_counts $file) != "$(entry_counts clean)" ]]
		reseal clean $file
		examine 1 app --profile $file
		finds profile-format 'would misread or refuse'
		eval "$(advice command)"
		cmp clean $file
	done
}

@test "an unreadable profile is a finding, and the rebuild does not use it" {
	head -c 200 app.prof >short.prof
	examine 1 app --profile short.prof
	finds profile-format 'short.prof is a damaged LLVM profile'
	assert_contains "$(step rebuild)" "=$PWD/spgo-out/app.prof"
}

@test "the last lines build, record and rebuild, whatever the program is called" {
	require_bpf
	mkdir "it's here" && cd "it's here"
	name=$'-a $(touch oops) \e[2J\xff\'"\\\n'
	cp ../app "./$name"
	run -0 "$SPGO_BPF" doctor -- "$name"
	[[ $output != *$'\e'* ]]
	assert_equal "${lines[-2]}" 'Rebuild with the profile:'
	eval "${lines[-7]} '$WORKLOADS/biased.c' -o \"./\$name\""
	record_as_advised "${lines[-5]}"
	eval "${lines[-3]}"
	eval "${lines[-1]} -S -emit-llvm '$WORKLOADS/biased.c' -o biased.ll"
	grep -q 'function_entry_count", i64 [1-9]' biased.ll
	[[ ! -e oops ]]
}

@test "a C++ library gets its driver, and a step that exports it" {
	g++ -O2 -g -shared -fPIC -x c++ "$SOURCE" -o libapp.so
	is_healthy libapp.so
	[[ $(step rebuild) == g++*" -fauto-profile=$PWD/libapp.so.afdo" ]]
	assert_equal "$(step export)" 'spgo-bpf export spgo-out --binary libapp.so -o libapp.so.afdo'
}

@test "the manual's CI job passes for a good build, and fails for a bad one" {
	commands_under 'Doctor in CI' docs/checking.md >job
	mkdir build && cp app build
	run -0 sh -e job
	clang-19 -O2 "$SOURCE" -o build/app
	run -1 sh -e job
	assert_contains "$output" 'debug-info: Its code has no debug info'
}

@test "the machine: doctor names the source that the recorder then uses" {
	require_bpf
	examine 0
	"$SPGO_BPF" -o out -- true
	assert_equal "$(jq .source doctor.json)" "$(jq .source out/status.json)"
	assert_contains "$(jq -r '.findings[-1].message' doctor.json)" "$(jq -r .source_reason out/status.json)"
}

@test "the machine: without capabilities, the remedy is to get them" {
	require_bpf
	run -1 setpriv --bounding-set -all "$SPGO_BPF" doctor --self-test
	assert_contains "$output" 'Recording takes CAP_BPF and CAP_PERFMON'
	assert_contains "$output" '--cap-add BPF --cap-add PERFMON'
	[[ $output != *loop* ]]
	cp "$SPGO_BPF" . && exec {program}<spgo-bpf
	run -1 setpriv --reuid 65534 "/proc/self/fd/$program" doctor
	assert_contains "$output" 'sudo spgo-bpf doctor'
	assert_contains "$output" 'sudo spgo-bpf -o spgo-out -- PROGRAM'
}

# self_test PROGRAM OPTION...: a slow machine takes fewer samples in the same time, so it goes on.
self_test() {
	local tenths
	for ((tenths = 6; tenths < 200; tenths *= 2)); do
		TMPDIR=$PWD/tmp run "$1" doctor --self-test --duration "${tenths}00ms" "${@:2}"
		[[ $output == *'but a verdict takes'* ]] || break
	done
}

@test "the self-test passes, and leaves nothing behind" {
	require_bpf
	mkdir tmp
	for source in lookahead ip; do
		self_test "$SPGO_BPF" --source $source
		assert_contains "${lines[-1]}" "The source $source counts correctly"
		assert_equal "$status" 0
	done
	rmdir tmp
}

@test "the self-test's JSON describes the machine, and the manual has each of its keys" {
	require_bpf
	mkdir tmp
	self_test "$SPGO_BPF" --source lookahead --json
	assert_equal "$status" 0
	echo "$output" >report.json
	jq -e --arg release "$(uname -r)" --argjson cpus "$(getconf _NPROCESSORS_ONLN)" '
		.kernel.release == $release and .cpu.cpus == $cpus and .cpu.name != "" and
		.source == "lookahead" and .event == "cpu-clock" and
		(.exactness | .passed and .samples >= 300 and .shares.impossible_runs.percent == 0 and
			(.shares.calls | (.percent - 25 | fabs) <= .tolerance_percent)) and
		(.cost | .switch_ns >= 0 and .plain_switch_ns > 0 and .sample_ns > .interrupt_ns)' report.json
	jq -r 'del(.exactness.lost[]) | [paths | last | strings] | unique[]' report.json >keys
	while read -r key; do
		grep -qE "[\`.]$key\`" "$SPGO_ROOT/docs/checking.md" || fail "$key is not in the manual"
	done <keys

	run -1 setpriv --bounding-set -all "$SPGO_BPF" doctor --self-test --json
	assert_equal "$(jq -c keys <<<"$output")" "$(jq -c keys report.json)"
	jq -e '.source == null and .exactness == null and .cpu.name != ""' <<<"$output"
}

@test "the self-test fails when the counts differ from what it knows" {
	require_bpf
	mkdir tmp
	# cmp $0xe6666666, %eax: the likely branch is now taken in 40% of iterations.
	LC_ALL=C sed 's/\x3d\x66\x66\x66\xe6/\x3d\x66\x66\x66\x66/g' "$SPGO_BPF" >altered
	chmod +x altered
	self_test ./altered --source lookahead
	assert_equal "$status" 1
	[[ $output =~ error\ +Iterations\ that\ take\ the\ likely\ branch:\ [34][0-9]\. ]]
	[[ $output =~ ok\ +Iterations\ that\ call ]]
	assert_contains "$output" 'The source lookahead miscounts'
}

# bats test_tags=quick
@test "a mistyped command or option suggests the right one" {
	while IFS='|' read -r typed meant; do
		run -2 "$SPGO_BPF" $typed
		assert_contains "$output" "$meant"
	done <<-'EOF'
		docter|Did you mean doctor?
		dif a b --json|Did you mean diff?
		Export out -o app.prof|Did you mean export?
		hlep|Did you mean help?
		help exprot|Did you mean export?
		help nonsense|--help lists them
		doctor --selftest|Did you mean --self-test?
		doctor app -profile app.prof|Did you mean --profile?
		diff a b --min-simlarity 3|Did you mean --min-similarity?
		diff a b --min 3|Write one of --min-similarity, --min-match
		doctor app app.prof|put --profile before it
		doctor --profile app.prof|name the binary
		doctor app --self-test|without a binary
		doctor --source lrb|auto, lbr, lookahead or ip
	EOF
	run -2 "$SPGO_BPF" internal-lop
	[[ $output != *'Did you mean'* ]]
	for command in diff doctor; do
		run -0 "$SPGO_BPF" help $command
		assert_contains "${lines[0]}" "Usage: spgo-bpf $command"
	done
}
