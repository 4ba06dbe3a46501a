#!/usr/bin/env bats
# The verdict is about the build whose profile people use.
# shellcheck disable=SC2016 # jq's variables

load ../lib/common
load ../lib/profiles
load ../lib/report

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# assert_verdict PART...: in the terminal, and in the line that ends a recording.
assert_verdict() {
	local part text line
	text=$("$SPGO_BPF" report out)
	line=$("$TEST_TOOLS/verdict_line" out)
	for part; do
		assert_contains "$text" "$part"
		assert_contains "$line" "$part"
	done
}

@test "a good verdict gives the profile, and a command that builds with it" {
	mkdir 'two words' && cd 'two words'
	store_release out 1 5000
	link_profile app out
	assert_verdict "Enough samples of app (build 11111111, behind app.prof): 5,000"
	report_holds '.verdict | .problems == [], .profile == "'"$(pwd -P)"'/out/app.prof"' out
	command=$(jq --raw-output .verdict.build_with report.json)
	assert_equal "$command" "clang $CLANG_TUNING -fprofile-sample-use='$(pwd -P)/out/app.prof'"
	assert_contains "$("$SPGO_BPF" report out)" "Build with: $command"
	assert_contains "$(sh -c "clang-19 ${command#clang} -O2 -Rpass-analysis=sample-profile -c $WORKLOADS/biased.c" 2>&1)" Applied
	report_holds '.verdict | .profile == null, (.next | contains("spgo-bpf export"))' out --no-correction
}

@test "a newer, thin build is named, and each function is listed once" {
	store_release out 1 5000
	link_profile app out
	store_release out 2 18
	assert_verdict "(build 11111111, behind app.prof): 5,000" "A newer build, 22222222, has 18 samples, which are too few. Record it"
	report_holds '.verdict.newer_build_id[:2] == "22", [.functions[] | .name, .share] == ["decide", 1],
		[.binaries[] | .standing, .link] == ["shown", "app.prof", "newer", null]' out
	store_release out 3 40
	assert_contains "$("$SPGO_BPF" report out)" "The latest of 2 newer builds, 33333333, has 40 samples"
}

@test "a thin build that has the link is judged, however many samples an older one has" {
	store_release out 1 500000
	store_release out 2 200
	link_profile app out
	assert_verdict "Too few samples of app (build 22222222, behind app.prof): 200"
	report_holds '(.verdict | .enough == false, .build_with == null, .seconds == 60, .newer_build_id == null),
		[.binaries[].standing] == ["shown", "older"]' out
}

@test "without a link, the newest build is judged once it has enough" {
	store_release out 1 50000
	store_release out 2 18
	report_holds '.verdict | .build_id[:2] == "11", .newer_build_id[:2] == "22"' out
	store_release out 3 2000
	report_holds '.verdict | .build_id[:2] == "33", .newer_build_id == null' out
}

@test "programs at one path that each have a link are not taken for builds of one" {
	store_release out 1 5000
	link_profile app out
	store_release out 2 3000
	link_profile app out app-0123abcd.prof
	report_holds '.verdict.problems == [], [.binaries[] | .link, .share] == ["app.prof", 0.625, "app-0123abcd.prof", 0.375]' out
}

@test "samples are not enough if over 1% of them lack their .dwo file" {
	echo 'int other(int n) { return 3 * n; }' >other.c
	gcc -O2 -g -gsplit-dwarf -c "$WORKLOADS/biased.c" other.c
	gcc biased.o other.o -o app
	rm other.dwo
	count() {
		rm -rf out
		printf '%s\n' "$(address_of app decide) 10000" "$(address_of app other) $1" | store_counts app out --source ip
		jq --null-input --arg build_id "$(build_id app)" \
			'{ run: "0", binaries: [{ $build_id, samples: 10000, problem: "its .dwo files are missing" }] }' >out/status.json
	}
	count 5
	report_holds '.verdict.enough' out
	count 5000
	assert_verdict "Unusable samples of app" "are in code whose .dwo files are missing"
	report_holds '(.verdict | .enough == false, .build_with == null, .problems[0].id == "missing_dwo"), .binaries[0].enough == false' out
}
