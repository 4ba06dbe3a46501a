#!/usr/bin/env bats
# diff says how well each side was sampled, and whether to replace the profile.
# shellcheck disable=SC2086 # lists of flags

load ../lib/common
load ../lib/profiles

# store_split DIRECTORY SAMPLES-IN-DECIDE SAMPLES-IN-OFTEN
store_split() {
	printf '%s\n' "$(address_of app decide) $2" "$(address_of app often) $3" | store_counts app "$1" --source ip
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	clang-19 -O2 $CLANG_PROFILING "$WORKLOADS/biased.c" -o app
	store_split old 4000 1000
	store_split same 8000 2020
	store_split other 1000 5000
	store_split fewer 400 2000
	store_split thin 2 16
	for name in old other fewer thin; do "$SPGO_BPF" export $name -o $name.prof; done
	cp other.prof bare.prof
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# advised OLD NEW: the action, and each side's samples and noise.
advised() {
	"$SPGO_BPF" diff --json "$@" | jq --raw-output '[.advice.action, (.old, .new | .samples, .noise_percent)] | map(tostring) | join(" ")'
}

@test "a profile is replaced by a well-sampled one that differs, and by no other" {
	assert_equal "$(advised old other)" "replace 5000 0 6000 0"
	assert_equal "$(advised old same)" "keep 5000 0 10020 0"
	assert_equal "$(advised old thin)" "record 5000 0 18 null"
	assert_equal "$(advised thin.prof other)" "replace 18 null 6000 0"
	run -0 "$SPGO_BPF" diff old thin
	assert_contains "$output" "5,000 samples, noise 0.0%"
	assert_contains "$output" "18 samples, noise unknown"
	assert_contains "$output" "Advice: Record for longer before you replace the profile"
}

@test "noise is the report's sampling error, and too much of it stops the advice to replace" {
	printf 'none %s none %s\n' "$(address_of app decide)" '3000 1000' "$(address_of app often)" '1000 3000' |
		store_counts app noisy --source ip
	assert_equal "$(advised old noisy)" "record 5000 0 8000 $("$SPGO_BPF" report noisy --json | jq '100 * .verdict.error')"
}

@test "a file has the samples of its manifest, and what is not known is not guessed" {
	assert_equal "$(advised old.prof other.prof)" "replace 5000 null 6000 null"
	assert_equal "$(advised old.prof fewer.prof)" "unknown 5000 null 2400 null"
	assert_equal "$(advised old.prof thin.prof)" "record 5000 null 18 null"
	assert_equal "$(advised old.prof bare.prof)" "unknown 5000 null null null"
	assert_contains "$("$SPGO_BPF" diff old.prof bare.prof)" "samples and noise unknown"
}

@test "against a binary, a profile is kept while it fits" {
	assert_equal "$(advised old app)" "keep 5000 0 null null"
	clang-19 -O2 $CLANG_PROFILING -Ddecide=renamed "$WORKLOADS/biased.c" -o renamed
	assert_equal "$(advised old renamed)" "record 5000 0 null null"
}

@test "the lines that moved are listed, inlined ones too" {
	printf '%s\n' 'a:1:1' ' 1: 50' ' 2.3: 10' ' 4: _Z1bv:1' '  1: 40' >a.txt
	printf '%s\n' 'a:1:1' ' 1: 75' ' 2.3: 15' ' 5: 10' >b.txt
	assert_equal "$("$SPGO_BPF" diff a.txt b.txt --json | jq --compact-output '[.moved_lines[0].lines[] |
		[.offset, .discriminator, .inlined.name, .inlined.call_offset, .old_percent, .new_percent]]')" \
		'[[1,0,"b()",4,40,0],[1,0,null,null,50,75],[5,0,null,null,0,10],[2,3,null,null,10,15]]'
}

@test "a name that would demangle to gigabytes is cut short" {
	name=_Z1f4pairIiiE
	for previous in {0..9} {A..U}; do name+="S_IS${previous}_S${previous}_E"; done
	printf '%s:100:1\n 1: 100\n' "$name" >nested.txt
	assert_equal "$(timeout 60 "$SPGO_BPF" diff nested.txt nested.txt --json |
		jq --raw-output '.functions[0].name | "\(.[:16]) \(.[-3:]) \(length)"')" "f(pair<int, int> ... 8195"
}

@test "a name on which a demangler would work without printing stays as it is" {
	pack=_Z1fDp1aI4pairIiiE
	for previous in {1..9} {A..V}; do pack+="S0_IS${previous}_S${previous}_E"; done
	for name in "${pack}E" _RNvC1a1bINvC1a1cFGzzzzzzzzz_EuE; do
		printf '%s:100:1\n 1: 100\n' "$name" >silent.txt
		assert_equal "$(timeout 60 "$SPGO_BPF" diff silent.txt silent.txt --json | jq --raw-output '.functions[0].name')" "$name"
	done
}

@test "comparing takes little more memory than the profiles do" {
	! is_sanitized || skip "a sanitizer multiplies the memory"
	seq 100000 | awk '{ printf "function_%d:1:1\n 1: %d\n", $1, $1 }' >large.txt
	/usr/bin/time --format %M --output peak "$SPGO_BPF" diff large.txt old.prof --json >large.json
	assert_equal "$(jq '.functions | length' large.json)" 100002
	assert_between "$(<peak)" 1 100000
}
