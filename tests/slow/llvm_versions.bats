#!/usr/bin/env bats
# Older and newer releases of clang, and rustc, show that they applied our counts.
# shellcheck disable=SC2086,SC2030,SC2031 # lists of flags; each test sets its own CLANG

load ../lib/common
load ../lib/profiles
load ../lib/profgen
load ../lib/probes

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# applies_profiles VERSION
applies_profiles() {
	export CLANG=clang-$1
	mkdir binary text large unique flow c++
	cd binary && clang_applies_biased_profile 1 llvm
	cd ../text && clang_applies_biased_profile 1 llvm-text
	cd ../large && clang_applies_biased_profile $((1 << 31)) llvm
	cd ../unique && clang_applies_biased_profile 1 llvm -funique-internal-linkage-names -fdebug-info-for-profiling
	cd ../flow && clang_applies_biased_profile 1 llvm -mllvm -enable-fs-discriminator
	cd ../c++ && build_shapes shapes "clang++-$1" -O2 $CLANG_PROFILING
	traced_edges shapes | store_counts shapes out
	"$SPGO_BPF" export out --symbol-list -o shapes.prof
	"clang++-$1" -O2 $CLANG_PROFILING -fprofile-sample-use=shapes.prof -S -emit-llvm \
		"$WORKLOADS/shapes.cc" -o shapes.ll
	assert_between "$(clang_odds shapes.ll _ZL4tiltl)" 88 92
	assert_between "$(clang_odds shapes.ll _Z9constructl)" 76 84
}

@test "clang 14 applies profiles" {
	applies_profiles 14
}

@test "clang 22 applies profiles" {
	applies_profiles 22
}

build_rust() {
	require_command rustc
	RUSTC_BOOTSTRAP=1 rustc -O "$WORKLOADS/biased.rs" "$@"
}

@test "rustc applies a profile, with the flags that export prints" {
	build_rust -Cdebuginfo=1 -Zdebug-info-for-profiling -o biased
	traced_edges biased | store_counts biased out
	run -0 "$SPGO_BPF" export out -o biased.prof
	assert_equal "${#lines[@]}" 1
	build_rust ${output#*Build with: rustc } --emit llvm-ir -Ccodegen-units=1 -o biased.ll
	decide=$(sed -nE 's/^define.*@([^(]*6decide[^(]*)\(.*/\1/p' biased.ll)
	assert_between "$(clang_odds biased.ll "$decide")" 88 92
}

@test "Rust: the profile equals llvm-profgen's" {
	build_rust -Cdebuginfo=1 -Zdebug-info-for-profiling -o biased
	traced_edges biased | store_counts biased out
	agrees_on_stored_counts biased

	# llvm-profgen would find the outside callers in discarded code, at address 0.
	build_rust -Cdebuginfo=1 -Zdebug-info-for-profiling -Clink-arg=-Wl,--no-gc-sections -o whole
	rm -r out
	agrees whole 20
}

# probes_serve VERSION
probes_serve() {
	export CLANG=clang-$1
	record_probed -ffunction-sections -Wl,--gc-sections
	for format in llvm llvm-text; do
		"$SPGO_BPF" export out --format $format -o app.prof
		applies_probes app.prof
	done
	build_shapes shapes "clang++-$1" $CLANG_PROBES
	probes_agree shapes 100
}

@test "clang 14, whose probes have addresses, applies them, and llvm-profgen agrees" {
	probes_serve 14
}

@test "clang 22 applies probes, and llvm-profgen agrees" {
	probes_serve 22
}

@test "rustc applies probes, with the flags of the guide, of export, of doctor and of build" {
	eval "$(commands_under Pseudo-probes docs/guides/rust.md | grep '^probes')"
	# shellcheck disable=SC2154 # the guide sets it
	build_rust -Cdebuginfo=1 -Zdebug-info-for-profiling $probes -o biased
	traced_edges biased | store_counts biased out
	"$SPGO_BPF" export out --format llvm-text | grep -c CFGChecksum
	run -0 "$SPGO_BPF" export out -o biased.prof
	assert_equal "${#lines[@]}" 1
	"$SPGO_BPF" doctor biased --profile biased.prof --json >doctor.json
	assert_equal "$(jq -r .status doctor.json)" ok
	export RUSTC_BOOTSTRAP=1
	for command in "${output#*Build with: } -O" "$(jq -r .commands.rebuild doctor.json)" \
		"$SPGO_BPF build --profile out -- rustc -O" "$SPGO_BPF build --profile biased.prof -- rustc -O \$probes"; do
		eval "$command $WORKLOADS/biased.rs --emit llvm-ir=biased.ll,link=rebuilt"
		decide=$(sed -nE 's/^define.*@([^(]*6decide[^(]*)\(.*/\1/p' biased.ll)
		assert_between "$(clang_odds biased.ll "$decide")" 88 92
		assert_equal "$("$SPGO_BPF" diff biased.prof rebuilt --json | jq .match.lines_percent)" 100
	done
}
