#!/usr/bin/env bats
# libspgo: the installed copy, the example in its manual, and each of its functions.
# shellcheck disable=SC2086 # CLANG_PROFILING is a list of flags

load ../lib/common
load ../lib/profiles
load ../lib/perf_data

readonly USE=$TEST_TOOLS/use_library

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	export PREFIX=$PWD/prefix
	export LIBRARY=$PREFIX/lib64/libspgo.so PKG_CONFIG_PATH=$PREFIX/lib64/pkgconfig
	make --silent --directory "$SPGO_ROOT" prefix="$PREFIX" libdir="$PREFIX/lib64" install-library
	build_shapes shapes clang++-19 -O2 $CLANG_PROFILING
	random_edges shapes | store_counts shapes spgo-out --label tier=web
	clang-19 -O2 -no-pie "$WORKLOADS/biased.c" -o bare
	random_edges bare | store_counts bare bare-out
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp -r "$BATS_FILE_TMPDIR"/{spgo-out,bare-out,bare} .
	unset DEBUGINFOD_URLS
	# Otherwise GLib keeps its containers reachable, and the sanitizer sees no leak of them.
	export G_SLICE=always-malloc
}

# documented LANGUAGE: that block of the manual.
documented() {
	awk -v start="\`\`\`$1" '/^```/ { inside = $0 == start; next } inside' "$SPGO_ROOT/docs/library.md"
}

@test "the manual's example builds against the installed copy, and agrees with export" {
	documented c >hot.c
	# shellcheck disable=SC2317 # the manual's commands call it
	cc() { command ${CC:-cc} -std=c99 -pedantic -Wall -Werror ${SANITIZE:+-fsanitize=$SANITIZE} "$@"; }
	export LD_LIBRARY_PATH=$PREFIX/lib64
	eval "$(documented sh)" >listed 2>said
	assert_equal "$(cat said)" ''
	assert_contains "$(ldd hot)" "$PREFIX/lib64/libspgo.so.0"

	"$SPGO_BPF" export spgo-out --since 7d -o expected.prof
	cmp expected.prof app.prof
	cmp expected.prof.manifest.json app.prof.manifest.json
	"$SPGO_BPF" export spgo-out --format llvm-text | awk -F '[: ]+' '
		/^[^ ]/ { name = $1; print name, $3 }
		/^ [0-9.]+: [0-9]/ { print name, "+" $2 ($2 ~ /\./ ? "" : ".0"), $3 }' | sort >expected
	(($(wc -l <expected) > 20))
	awk '/^[^ ]/ { name = $1; print; next } { print name, $1, $2 }' listed | sort >actual
	assert_same_lines expected actual

	run -1 ./hot missing app.prof
	assert_equal "spgo-bpf: $output" "$("$SPGO_BPF" export missing -o app.prof 2>&1)"
}

@test "the library exports its header's functions alone, and needs nothing of the recorder" {
	promised=$(printf 'spgo_%s@@SPGO_0.1\n' add_input create destroy error export listen merge number \
		open set symbolize text version walk write)
	assert_equal "$(nm -D --defined-only "$LIBRARY" | awk '$2 != "A" { print $3 }' | LC_ALL=C sort)" "$promised"
	assert_equal "$(sed -nE 's/^[a-z].*[ *](spgo_[a-z_]+)\(.*/\1@@SPGO_0.1/; T; /listener\|visitor/d; p' \
		<(grep -v ^typedef "$PREFIX/include/spgo.h") | LC_ALL=C sort)" "$promised"
	run -0 readelf --dynamic "$LIBRARY"
	assert_contains "$output" 'soname: [libspgo.so.0]'
	run -1 grep -E 'libbpf|libcap|libsystemd|microhttpd' <<<"$output"
	run -0 nm -D --undefined-only "$LIBRARY"
	run -1 grep -wE '_?exit|fork|signal|sigaction|setlocale|setenv|chdir|umask|setrlimit' <<<"$output"
	run -1 grep libspgo <(readelf --dynamic "$SPGO_BPF")
}

@test "C++ links to it, and pkg-config has its version" {
	printf '%s\n' '#include <spgo.h>' '#include <cstdio>' 'int main() { std::puts(spgo_version()); }' >version.cc
	# shellcheck disable=SC2046 # a list of flags
	clang++-19 -std=c++11 -pedantic -Wall -Wextra -Werror ${SANITIZE:+-fsanitize=$SANITIZE} version.cc \
		$(pkg-config --cflags --libs spgo) -Wl,-rpath,"$PREFIX/lib64" -o version
	assert_equal "spgo-bpf $(./version)" "$("$SPGO_BPF" --version)"
	assert_equal "$(pkg-config --modversion spgo)" "$(./version)"
}

@test "DESTDIR stays out of spgo.pc, and uninstall leaves no file or link" {
	place=(--silent --directory "$SPGO_ROOT" DESTDIR="$PWD/stage" prefix=/opt/x includedir=/opt/h)
	make "${place[@]}" install-library
	[[ -s stage/opt/h/spgo.h && -s stage/opt/x/lib/libspgo.so ]]
	assert_equal "$(pkg-config --cflags --libs stage/opt/x/lib/pkgconfig/spgo.pc | xargs)" '-I/opt/h -L/opt/x/lib -lspgo'
	make "${place[@]}" uninstall-library
	assert_equal "$(find stage ! -type d)" ''
}

@test "a walk shows all of the text profile, whatever the format" {
	"$SPGO_BPF" export spgo-out --format llvm-text >expected
	grep -qE '^  [0-9.]+: [0-9]' expected
	grep -qE '^ [0-9.]+: [0-9]+ _Z' expected
	"$USE" input=spgo-out format=bolt functions >actual
	# The text puts the hottest function and target first.
	assert_same_lines <(tr ' ' '\n' <expected | sort) <(tr ' ' '\n' <actual | sort)
	assert_same_lines <(sed -E 's/(: [0-9]+) .*/\1/' expected | sort) <(sed -E 's/(: [0-9]+) .*/\1/' actual | sort)
}

@test "edges are those that were stored, at their weight, and need no binary" {
	from=$(address_of bare decide) to=$(address_of bare main)
	size=$(readelf --wide --segments bare | awk '$1 == "LOAD" && $8 == "E" { print $5 }')
	id=$(build_id bare)
	printf '%s\n' "$from $to $to 3 4 2" "outside $from none 5 0 0" | store_counts bare out --samples 9
	rm bare
	run -0 "$USE" input=out weight=10,out edges
	assert_equal "$output" "$(realpath .)/bare $id 9
segment of $((size))
$from $to $to 70 20
outside $from none 50 0"
}

@test "one handle reads a pipe once, and writes several formats" {
	"$USE" input=- format=llvm-text write=text no-manifest format=counts write=counts format=llvm export \
		< <(cat spgo-out/counts/*/*.spgo) >llvm
	for pair in llvm-text:text counts:counts llvm:llvm; do
		"$SPGO_BPF" export spgo-out --format "${pair%:*}" | cmp - "${pair#*:}"
	done
	[[ -s text.manifest.json && ! -e counts.manifest.json ]]
}

@test "recordings without a build id add up once, however often they are exported" {
	clang-19 -O2 -g "$WORKLOADS/biased.c" -o app
	for time in 2 3; do
		jump_script app /gone/app $time | make_perf_data >$time.data
	done
	run -0 "$USE" input=2.data input=3.data binary=app format=counts write=first write=second edges
	"$SPGO_BPF" export 2.data 3.data --binary app --format counts | cmp - second
	grep ':2$' second
	# Exporting leaves the list of builds as it was read.
	assert_equal "$(awk '/^\/gone\/app/ { print $3 }' <<<"$output" | xargs)" "1 1"
}

@test "merging gives the command's files" {
	run -0 "$USE" input=spgo-out input=bare-out label=tier=web merge=actual
	assert_equal "$output" ''
	"$SPGO_BPF" merge spgo-out bare-out --label tier=web -o expected
	diff -r expected actual
	assert_equal "$(find actual -name '*.spgo' | wc -l)" 1
}

@test "mistakes come back as text, print nothing, and leave the handle usable" {
	"$USE" open --since=7d since= since=soon format symbol-list=1 threads=0 input=spgo-out misuse \
		since=7d input=bare-out format=llvm-text write=app.prof >said 2>printed
	assert_equal "$(cat printed)" ''
	assert_equal "$(cut -d : -f 1 said | xargs)" \
		'status 2 status 2 status 2 status 2 status 2 status 2 status 2 visited status 3 status 2 status 2'
	assert_contains "$(cat said)" "'since' comes after the inputs were read"
	"$SPGO_BPF" export spgo-out --format llvm-text | cmp - app.prof

	run -0 "$USE" input=spgo-out input=bare-out functions
	assert_contains "${lines[0]}" 'status 1: the input holds counts for 2 programs'
	assert_contains "$output" "(build id $(build_id bare),"
}

@test "threads with a handle each get their own profiles, warnings and errors" {
	lists=('input=spgo-out functions format=llvm-text export' 'input=missing open' 'input=bare-out functions'
		'input=bare-out input=spgo-out program=bare program=shapes skip-missing functions')
	for list in "${lists[@]}"; do
		"$USE" $list
	done >expected 2>printed
	grep -q '^warning: build .* is left out' expected
	"$USE" --threads "${lists[@]}" >actual 2>>printed
	assert_same_lines expected actual
	assert_equal "$(cat printed)" ''
}
