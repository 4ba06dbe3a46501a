#!/usr/bin/env bats
# Which binaries go into one profile: a program's own libraries, and no namesake or poor stand-in.
# bats file_tags=quick
# shellcheck disable=SC2086 # lists of flags

load ../lib/common
load ../lib/profiles

CLANG="clang-19 -w -O2 $CLANG_PROFILING"

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# build OUTPUT FUNCTION COMPILER...: a program, or a library, with that function.
build() {
	mkdir -p "$(dirname "$1")"
	echo "volatile int sink; void $2(void) { sink++; }" >"$2.c"
	[[ $1 == *.so* ]] && set -- "$@" -shared -fPIC || echo 'int main(void) {}' >>"$2.c"
	"${@:3}" "$2.c" -o "$1"
}

# calls FUNCTION ELF [MAKE_COUNTS-OPTION...]
calls() {
	local entry
	entry=$(address_of "$2" "$1")
	store_counts "$2" out "${@:3}" <<<"outside $entry $entry 1000"
}

functions() {
	"$SPGO_BPF" export --format llvm-text "$@" | awk -F : '/^[^ ]/ { print $1 }' | sort | xargs
}

@test "a profile has the libraries that were built with the program, and no others" {
	build opt/bin/app serve $CLANG
	build elsewhere/libtree.so in_tree $CLANG
	build opt/lib/plugin.so beside $CLANG -fdebug-compilation-dir=/foreign/build
	build usr/lib/app/module.so named $CLANG -fdebug-compilation-dir=/foreign/build
	build other/libforeign.so foreign $CLANG -fdebug-compilation-dir=/foreign/build
	build opt/lib/libstdc++.so.6 runtime $CLANG
	build opt/lib/libbygcc.so by_gcc gcc -O2 -g
	build opt/lib/libbare.so bare clang-19 -O2
	build opt/lib/libunrelated.so in_another_run $CLANG
	for pair in serve:opt/bin/app in_tree:elsewhere/libtree.so beside:opt/lib/plugin.so named:usr/lib/app/module.so \
		foreign:other/libforeign.so runtime:opt/lib/libstdc++.so.6 by_gcc:opt/lib/libbygcc.so bare:opt/lib/libbare.so; do
		calls ${pair/:/ } --run-id 1
	done
	assert_equal "$(functions out 2>&1)" 'beside in_tree named serve'
	calls in_another_run opt/lib/libunrelated.so --run-id 2
	assert_equal "$(functions out --program app 2>&1)" 'beside in_tree named serve'
	assert_equal "$(functions out --binary opt/bin/app)" serve

	"$SPGO_BPF" export out --program app -o app.prof
	"$SPGO_BPF" diff app.prof opt/bin/app --json >diff.json
	assert_equal "$(jq -c '.match | [.lines_percent, .elsewhere_percent] | map(round)' diff.json)" '[100,75]'
	run -0 "$SPGO_BPF" doctor opt/bin/app --profile app.prof
	assert_contains "$output" '75% of its counts are for others'
	run -3 "$SPGO_BPF" diff app.prof opt/bin/app --min-match 90
	"$SPGO_BPF" diff app.prof opt/bin/app --min-match 90 \
		--binary elsewhere/libtree.so --binary opt/lib/plugin.so --binary usr/lib/app/module.so
	rm opt/lib/plugin.so
	assert_contains "$(functions out 2>&1)" 'the profile lacks'
}

@test "different functions of one name in two plug-ins are not summed" {
	build app serve $CLANG
	build a/mod.so run $CLANG
	echo 'volatile int other; void run(void) { other = 7; }' | $CLANG -shared -fPIC -x c - -o libb.so
	mkdir b && mv libb.so b/mod.so
	for pair in serve:app run:a/mod.so run:b/mod.so; do
		calls ${pair/:/ } --run-id 1 --start-ns 1000 --end-ns 9000
	done
	assert_equal "$(functions out 2>log)" serve
	assert_contains "$(<log)" 'several binaries have different functions of that name'
}

@test "the releases of a library follow the lines of the newest, whatever its version, and after a rollback" {
	build app serve $CLANG
	printf 'volatile int sink;\nvoid work(void)\n{ sink++; }\n' >work.c
	$CLANG -shared -fPIC work.c -o libw.so.1.0
	sed '3i\\n' work.c | $CLANG -shared -fPIC -x c - -o libw.so.1.1
	line_of_work() { "$SPGO_BPF" export out --format llvm-text | awk '/^[^ ]/ { inside = /^work:/ } inside && $2 > 0'; }
	calls serve app --run-id 1
	calls work libw.so.1.0 --run-id 1 --start-ns 1000 --end-ns 2000
	calls work libw.so.1.1 --run-id 2 --start-ns 3000 --end-ns 4000
	assert_equal "$(line_of_work)" ' 3: 2000'
	calls work libw.so.1.0 --run-id 3 --start-ns 5000 --end-ns 6000
	assert_equal "$(line_of_work)" ' 1: 3000'
}

@test "a new manifest is as private as its profile" {
	build app serve $CLANG
	calls serve app
	install -m 600 /dev/null app.prof
	"$SPGO_BPF" export out -o app.prof
	assert_equal "$(stat -c %a app.prof.manifest.json)" 600
}

@test "--program does not sum two programs of one name" {
	build a/server billing $CLANG
	build b/server search $CLANG
	calls billing a/server --run-id 1 --start-ns 1000 --end-ns 9000
	calls search b/server --run-id 2 --start-ns 2000 --end-ns 9000
	run -1 "$SPGO_BPF" export out --program server -o profile
	assert_contains "$output" 'different programs of one name'
	assert_equal "$(functions out --program server --binary a/server)" billing
	assert_equal "$(functions out --program ./b/../b/server)" search
	ln -s a/server link
	assert_equal "$(functions out --program ./link)" billing
}

@test "counts from the future cannot push the others out" {
	build app serve $CLANG
	now=$(date +%s)
	calls serve app --run-id 1 --end-ns "${now}000000000"
	calls main app --run-id 2 --end-ns "$((now + 365 * 86400))000000000"
	for option in --since=30d --half-life=7d; do
		run -1 "$SPGO_BPF" export out $option -o profile
		assert_contains "$output" 'lies in the future'
		assert_equal "$(functions out $option --until "$(grep -oP '(?<=--until )[-0-9]+' <<<"$output")")" serve
	done
	assert_equal "$(functions out)" 'main serve'
}

@test "a missing .dwo file does not replace a good profile with a poor one" {
	echo 'volatile int sink; void serve(void) { sink++; }' >serve.c
	echo 'int main(void) {}' >main.c
	gcc -O2 -g -gsplit-dwarf -c serve.c main.c
	gcc serve.o main.o -o app
	calls serve app --run-id 1
	calls main app --run-id 2
	"$SPGO_BPF" export out -o app.afdo
	cp app.afdo good
	rm serve.dwo
	run -1 "$SPGO_BPF" export out -o app.afdo
	assert_contains "$output" 'would lack 50% of the counts'
	cmp app.afdo good
	assert_equal "$(functions out --skip-missing)" main
}

@test "a thin build does not drown a well-sampled one, nor a few branches many ip samples" {
	build v1/app serve $CLANG
	build v2/app serve $CLANG -Wl,--build-id=0x0123456789abcdef
	calls serve v1/app --run-id 1 --samples 4200 --cpu-time-ns 1000000
	calls main v2/app --run-id 2 --samples 42 --cpu-time-ns 1000000
	assert_equal "$("$SPGO_BPF" export out --program app --format llvm-text | awk -F : '/^[^ ]/ { print $3 }' | xargs)" '1000 12'
	assert_equal "$("$SPGO_BPF" export out --program app --weight 2,out --format llvm-text | awk -F : '/^[^ ]/ { print $3 }' | xargs)" '2000 2000'
	store_counts v1/app plain --source ip --samples 1969 <<<"$(address_of v1/app serve) 1969"
	rm -r out
	calls main v1/app --run-id 3 --samples 19
	assert_equal "$(functions plain out)" serve
}

@test "the printed command quotes its path" {
	build app serve $CLANG
	calls serve app
	run -0 "$SPGO_BPF" export out -o 'my app.prof'
	assert_contains "$output" "-fprofile-sample-use='my app.prof'"
}
