#!/usr/bin/env bats
# Commands under tight limits of descriptors and memory.
# bats file_tags=quick

load ../lib/common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# limited ULIMIT-OPTION VALUE ARGUMENT...
limited() (
	ulimit "$1" "$2"
	exec "$SPGO_BPF" "${@:3}"
)

# make_builds COUNT: of `app`, each with a debug file beside it, and one call of main in `out`.
make_builds() {
	local i main
	echo 'int main(void) { return 0; }' | clang-19 -O1 -g -x c - -c -o app.o
	for ((i = 1; i <= $1; i++)); do
		mkdir "v$i"
		clang-19 -fuse-ld=lld -Wl,--build-id=0x$((10000000 + i)) app.o -o "v$i/app"
		main=$(nm "v$i/app" | awk '$3 == "main" { print $1 }')
		objcopy --only-keep-debug "v$i/app" "v$i/app.debug"
		objcopy --strip-debug --add-gnu-debuglink="v$i/app.debug" "v$i/app"
		echo "outside $main $main 2" | "$TEST_TOOLS/make_counts" "$PWD/v$i/app" out
	done
}

@test "more builds than descriptors are all exported and compared" {
	make_builds 20
	"$SPGO_BPF" export out --program app -o expected.prof
	limited -n 32 export out --program app -o app.prof --manifest app.json
	cmp expected.prof app.prof
	assert_equal "$(jq '.inputs.builds | length' app.json)" 20
	# shellcheck disable=SC2046
	limited -n 32 export out $(printf -- '--binary %s ' v*/app) -o named.prof --manifest named.json
	assert_equal "$(jq '.inputs.builds | length' named.json)" 20
	limited -n 32 diff app.prof out --program app
}

@test "a lack of descriptors is never taken for a missing file" {
	require_native
	make_builds 2
	"$SPGO_BPF" export out --program app -o expected.prof
	for limit in {8..24}; do
		rm -f app.prof
		run limited -n "$limit" export out --program app --skip-missing -o app.prof
		if ((status)); then
			assert_contains "$output" "Too many open files"
		else
			cmp expected.prof app.prof
		fi
	done
	[[ -s app.prof ]]
}

@test "a huge file of the wrong kind is refused with its cause under a cap on memory" {
	require_native
	! is_sanitized || skip "a sanitizer needs more address space"
	truncate --size 2G huge
	run -1 limited -v 1000000 diff huge /bin/true
	assert_contains "$output" "neither counts, a recording nor a binary"
	run -2 limited -v 1000000 export --inputs-from huge
	assert_contains "$output" "larger than 1 GiB"
	truncate --size 1000M huge
	run -1 limited -v 1000000 diff huge /bin/true
	assert_contains "$output" "larger than the available memory"
	run -1 limited -v 200000 diff <(yes | tr -d '\n' | head -c 70M) /bin/true
	assert_contains "$output" "line 1 is longer than"
	run -2 limited -v 200000 export --inputs-from <(yes)
	assert_contains "$output" "larger than the available memory"
	run -2 limited -v 200000 export --inputs-from <(yes | head -c 40M)
	assert_contains "$output" "lists 'y': No such file"
}

@test "the command to build with can be pasted" {
	make_builds 1
	run -0 "$SPGO_BPF" export out -o 'my app.prof'
	assert_contains "$output" "-fprofile-sample-use='my app.prof'"
}
