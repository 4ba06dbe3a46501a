#!/usr/bin/env bats
# The command lines of create_gcov, create_llvm_prof and llvm-profgen.
# shellcheck disable=SC2086,SC2154 # flags are split on purpose; `run` sets stderr

load ../lib/common
load ../lib/profiles
load ../lib/debug_files

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	clang-19 -O2 $CLANG_PROFILING "$WORKLOADS/biased.c" -o app
	gcc -O2 -g "$WORKLOADS/biased.c" -o gcc-app
	for program in app gcc-app; do
		random_edges $program 100 | store_counts $program out
	done
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp -r "$BATS_FILE_TMPDIR"/{app,gcc-app,out} .
}

# same_as_export EXPORT-OPTIONS COMMAND...: the command writes `result`.
same_as_export() {
	rm -f result
	"${@:2}"
	"$SPGO_BPF" export out $1 | cmp - result
}

@test "create_gcov: every spelling of a flag, and the versions" {
	for flags in '--binary=gcc-app --profile=out --gcov=result' \
		'-binary gcc-app -profile=out --gcov result -gcov_version=2 --logtostderr' \
		'--binary app --binary gcc-app --profile out -gcov=result --nouse_lbr --profiler=perf' \
		'--binary=gcc-app --profile=out --gcov=result --use_lbr=true --gcov-version 0x2'; do
		same_as_export '--binary gcc-app' "$SPGO_BPF" create_gcov $flags
	done
	for pair in 1:11 3:16; do
		same_as_export "--binary gcc-app --gcc-version ${pair#*:}" "$SPGO_BPF" create_gcov \
			--binary=gcc-app --profile=out --gcov=result -gcov_version=${pair%:*} 2>messages
		assert_contains "$(<messages)" "GCC 12 built the program, and reads only version 2"
	done
}

@test "create_llvm_prof writes text unless told otherwise" {
	convert=("$SPGO_BPF" create_llvm_prof --binary=app --profile=out)
	same_as_export '--binary app --format llvm-text' "${convert[@]}" --out=result
	same_as_export '--binary app' "${convert[@]}" --gcov=result --format=binary
	same_as_export '--binary app --symbol-list' "${convert[@]}" -out result -format extbinary -prof_sym_list
}

@test "llvm-profgen writes the binary format unless told otherwise" {
	convert=("$SPGO_BPF" llvm-profgen --binary=app --perfdata=out)
	same_as_export '--binary app' "${convert[@]}" -o result --ignore-stack-samples
	same_as_export '--binary app --format llvm-text' "${convert[@]}" --output=result --format=text
	same_as_export '--binary app --symbol-list' "${convert[@]}" -o=result --populate-profile-symbol-list
	same_as_export '--binary app --format counts' "${convert[@]}" -o result --skip-symbolization --use-offset=0
	split_off app app.debug
	same_as_export '--binary app --debug-file app.debug' "${convert[@]}" -o result --debug-binary app.debug
}

@test "a link's name chooses the converter" {
	for name in create_gcov create_llvm_prof llvm-profgen llvm-profgen-19; do
		ln -s "$SPGO_BPF" $name
		run -0 ./$name --help
		assert_contains "$output" "spgo-bpf ${name%-19} FLAG"
	done
	same_as_export '--binary app' ./llvm-profgen-19 -binary app -pd out -o result
	./create_gcov --binary=gcc-app --profile=out
	"$SPGO_BPF" export out --binary gcc-app | cmp - fbdata.afdo
}

@test "what is not implemented is refused by name" {
	while IFS='|' read -r words part; do
		run -2 --separate-stderr "$SPGO_BPF" $words
		assert_contains "$stderr" "$part"
		assert_equal "${#stderr_lines[@]}" 1
	done <<-END
		create_gcov --dump_only|does not implement --dump_only of create_gcov
		create_gcov --profiler=text|does not implement --profiler=text
		create_gcov --gcov_version=0x3430372a|Use 1 for GCC 11
		create_gcov --nobinary|does not implement --nobinary
		create_gcov --binary|--binary needs a value
		create_gcov --use_lbr=maybe|--use_lbr needs true or false
		create_gcov perf.data|takes only flags
		create_llvm_prof --format=propeller|does not implement --format=propeller
		create_llvm_prof --ignore_build_id|does not implement --ignore_build_id
		create_llvm_prof --binary=app|--out FILE is missing
		create_llvm_prof --out=result --prof_sym_list|has a symbol list
		llvm-profgen --unsymbolized-profile=counts|Give --perfdata the recording itself
		llvm-profgen -csspgo-preinliner|does not implement --csspgo-preinliner
		llvm-profgen --skip-symbolization|--use-offset=false
		llvm-profgen --binary=app -o result|--perfdata FILE or --perfscript FILE is missing
	END
}

@test "from one perf.data file, the real llvm-profgen writes the same text as its stand-in" {
	lua=$(lua_build_clang)
	echo "trace $(trace_lua "$TEST_TOOLS/trace_branches") 100000" | "$TEST_TOOLS/make_perf_data" >perf.data
	flags=(--binary "$lua" --perfdata perf.data --format text)
	llvm-profgen-19 "${flags[@]}" --output theirs.txt
	"$SPGO_BPF" llvm-profgen "${flags[@]}" --output ours.txt
	grep -qE '^luaV_execute:[1-9]' ours.txt
	diff -u theirs.txt ours.txt
	"$SPGO_BPF" create_llvm_prof --binary="$lua" --out=default-input.txt
	cmp ours.txt default-input.txt

	perf script -i perf.data -F ip,brstack --show-mmap-events >perf.script
	"$SPGO_BPF" llvm-profgen --binary "$lua" --perfscript perf.script --format text --output from-text.txt
	cmp theirs.txt from-text.txt
}
