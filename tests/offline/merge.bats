#!/usr/bin/env bats
# bats file_tags=quick

load ../lib/common
load ../lib/perf_data

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	[[ -z ${public-} ]] || rm -rf "$public"
}

# part OUTPUT RUN-ID [OPTION...]: one branch, counted twice.
part() {
	local start
	start=$(readelf -h /bin/true | awk '/Entry point/ { print $4 }')
	echo "$start $start none 2" | "$TEST_TOOLS/make_counts" --run-id "${@:2}" /bin/true "$1"
}

total() {
	our_branches "$@" | awk '{ sum += $4 } END { print sum }'
}

files_in() {
	find "$1" -name '*.spgo' | wc -l
}

@test "order, grouping and repetition do not change a byte" {
	part a 1 && part b 2 && part c 3
	"$SPGO_BPF" merge a b c -o once
	"$SPGO_BPF" merge c b -o steps
	"$SPGO_BPF" merge b a steps -o steps
	"$SPGO_BPF" merge once c -o steps
	diff -r once steps
	assert_equal "$(files_in once) $(total once)" "1 6"
}

@test "labels, CPU models, days and open parts stay apart, also in place" {
	part out 1 && part out 2
	part out 3 --label service=web
	part out 4 --cpu-model other
	part out 5 --start-ns 200000000000000 --end-ns 200000000001000
	part out 6 --open
	"$SPGO_BPF" merge out -o out
	assert_equal "$(files_in out) $(total out)" "5 12"
	part later 6 --generation 2
	"$SPGO_BPF" merge later -o out
	assert_equal "$(files_in out) $(total out)" "4 12"
}

@test "an overlap that cannot be undone changes nothing" {
	part a 1 && part b 2 && part c 3
	"$SPGO_BPF" merge a b -o ab
	"$SPGO_BPF" merge b c -o bc
	cp -r ab before
	run -1 "$SPGO_BPF" merge bc -o ab
	assert_contains "$output" overlap
	diff -r before ab
	"$SPGO_BPF" merge bc a b c -o ab
	assert_equal "$(files_in ab) $(total ab)" "1 6"
}

@test "a recording counts once, under any name and through a pipe" {
	tangled_script | make_perf_data >perf.data
	cp perf.data copy.data
	"$SPGO_BPF" merge perf.data copy.data -o out
	"$SPGO_BPF" merge <(cat perf.data) -o out
	our_edges perf.data >expected
	[[ -s expected ]]
	our_edges out | diff expected -
	tangled_script | make_perf_data --more-fields >another.data
	"$SPGO_BPF" merge another.data perf.data -o out
	assert_equal "$(total out)" $((2 * $(total perf.data)))
}

@test "a copy that was cut short counts once beside the whole recording, in any order" {
	tangled_script | make_perf_data >file.data
	tangled_script | make_perf_data --pipe >pipe.data
	for whole in file.data pipe.data; do
		rm -rf first last
		head -c 750 $whole >cut.data
		(($(total cut.data) > 0 && $(total cut.data) < $(total $whole)))
		our_edges $whole >expected
		"$SPGO_BPF" merge cut.data -o first
		"$SPGO_BPF" merge $whole -o first
		our_edges first | diff expected -
		"$SPGO_BPF" merge $whole -o last
		"$SPGO_BPF" merge cut.data -o last
		our_edges last | diff expected -
	done
}

@test "a recording that release 0.1.0 has merged is not added again" {
	tangled_script | make_perf_data >perf.data
	"$SPGO_BPF" merge "$BATS_TEST_DIRNAME/../data/tangled-0.1.0" -o out
	"$SPGO_BPF" merge perf.data -o out
	diff <(our_edges perf.data) <(our_edges out)
}

@test "the copies of the merged builds come along, and none becomes easier to read" {
	local id
	umask 022
	id=$(readelf --notes /bin/true | awk '/Build ID/ { print $3 }')
	public=$(mktemp -d /tmp/spgo-test.XXXXXX)
	chmod 755 "$public"
	part "$public/hosts/a" 1
	install -D -m 644 /bin/true "$public/hosts/a/binaries/$id/true"
	install -D -m 600 /bin/true "$public/hosts/a/binaries/$id/$id.debug"
	install -D -m 644 /bin/false "$public/hosts/a/binaries/0a0a/uncounted"
	ln -s /bin/false "$public/hosts/a/binaries/$id/link"
	"$SPGO_BPF" merge "$public" -o open
	assert_equal "$(find open/binaries ! -type d -printf '%m %P\n' | sort | xargs)" "600 $id/$id.debug 644 $id/true"
	cmp /bin/true "open/binaries/$id/true"
	chmod 700 "$public/hosts/a"
	"$SPGO_BPF" merge "$public/hosts/a/counts" -o closed
	assert_equal "$(stat -c %a "closed/binaries/$id/true")" 600
}
