#!/usr/bin/env bats
# Profiles of pseudo-probes, as llvm-profgen and clang judge them.
# shellcheck disable=SC2086,SC2046 # lists of flags

load ../lib/common
load ../lib/profiles
load ../lib/profgen
load ../lib/probes

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export TMPDIR=$BATS_FILE_TMPDIR
}

# text [OPTION...]: prints the profile of out.
text() {
	"$SPGO_BPF" export out --format llvm-text "$@"
}

@test "Lua: text and the binary format equal llvm-profgen's" {
	lua=$(lua_build clang-19 $CLANG_PROBES)
	probes_agree "$lua" 3
	probes_agree "$lua"
	"$SPGO_BPF" export out -o ours.prof
	llvm-profdata-19 merge --sample --text ours.prof -o - | diff -u theirs.txt -
	assert_equal "$(jq .probes ours.prof.manifest.json)" true

	profgen "$lua" --unsymbolized-profile ours.counts --use-offset=false -o theirs.prof
	for side in ours theirs; do
		llvm-profdata-19 show --sample --detailed-summary $side.prof |
			sed -n '/^Total functions/,$p' >$side.summary
	done
	grep -q 'account for 99.9999' ours.summary
	diff -u theirs.summary ours.summary
	for file in theirs.prof theirs.txt; do
		"$TEST_TOOLS/rewrite_profile" llvm-text <$file | diff -u theirs.txt -
	done
}

@test "C++ equals llvm-profgen's, whichever linker drops its unused code" {
	build_shapes program clang++-19 $CLANG_PROBES -ffunction-sections
	probes_agree program 100
	for linker in bfd gold lld; do
		clang++-19 -fuse-ld=$linker -Wl,--gc-sections program-{first,second}.o -o program
		probes_agree program 100
	done
}

@test "functions that the linker folded share their counts" {
	cat >app.c <<-END
		volatile int sink;
		__attribute__((noinline)) void one(int i) { if (i & 3) sink = i; }
		__attribute__((noinline)) void other(int i) { if (i & 3) sink = i; }
		int main(void) { for (int i = 0;; i++) one(i), other(i); }
	END
	for linker in gold lld mold; do
		record_probed -ffunction-sections -fuse-ld=$linker -Wl,--icf=all
		assert_equal "$(address_of app one)" "$(address_of app other)"
		text -o app.txt
		grep -E '^one:[0-9]+:[1-9]' app.txt
		diff -u <(body_of one <app.txt | sed s/^one/other/) <(body_of other <app.txt)
	done
}

@test "ThinLTO equals llvm-profgen's" {
	build_shapes program clang++-19 $CLANG_PROBES -flto=thin -fuse-ld=lld -Wno-unused-command-line-argument
	probes_agree program 100
}

@test "a shared library with flow-sensitive discriminators equals llvm-profgen's" {
	build_shapes library.so clang++-19 $CLANG_PROBES -fPIC -shared -mllvm -enable-fs-discriminator \
		-Wno-unused-command-line-argument
	probes_agree library.so 100
	grep -qE '^ +[0-9]+\.[0-9]+:' ours.txt
}

@test "the stand-in for llvm-profgen and the library give probes" {
	record_probed
	ln -s "$SPGO_BPF" llvm-profgen
	./llvm-profgen --binary app --perfdata out --format text -o stand-in.txt
	agrees_on_stored_counts app
	diff -u theirs.txt stand-in.txt
	"$TEST_TOOLS/use_library" input=out functions | "$TEST_TOOLS/rewrite_profile" llvm-text | diff -u theirs.txt -
	"$TEST_TOOLS/use_library" input=out no-probes functions | "$TEST_TOOLS/rewrite_profile" llvm-text |
		diff -u <(text --no-probes) -
}

@test "clang applies both formats, also after comments and branches were added" {
	record_probed
	"$SPGO_BPF" export out --symbol-list -o app.prof
	text -o app.txt
	applies_probes app.prof
	applies_probes app.txt
	grep -q 'define.* @_ZL5oftenv.__uniq.* !prof' app.ll
	grep -q '!"function_entry_count", i64 [1-9]' app.ll

	sed -i 's|^\tif (i % .*|\t/* one */\n\t/* two */\n&|' app.c
	applies_probes app.prof
	add_branch
	applies_probes app.prof
	# It was clang's salvage that matched the changed function.
	clang-19 $CLANG_PROBES -mllvm -salvage-stale-profile=false -fprofile-sample-use=app.prof -S -emit-llvm app.c
	run ! assert_between "$(clang_odds app.ll decide)" 88 92
	assert_between "$(clang_odds app.ll decide_inlined)" 78 82
}

@test "the flags that export prints apply the profile" {
	record_probed
	run -0 "$SPGO_BPF" export out -o app.prof
	assert_equal "${#lines[@]}" 1
	clang-19 -O2 ${output#*Build with: clang } -Werror -S -emit-llvm app.c
	assert_between "$(clang_odds app.ll decide)" 88 92
	traced_edges app | multiply_edges 100 | store_counts app plenty --samples 100000
	"$SPGO_BPF" report plenty --json >report.json
	assert_contains "$(jq -r .verdict.build_with report.json)" $PROBE_FLAG
}

@test "static functions keep their counts without debug info for profiling" {
	record_probed
	text -o with.txt
	CLANG_PROBES="-O2 -gline-tables-only $PROBE_FLAG" record_probed
	run -0 text -o without.txt
	assert_equal "${#lines[@]}" 1
	grep -q '^_ZL5oftenv.__uniq' without.txt
	diff -u with.txt without.txt
}

@test "ip samples give a profile that clang applies" {
	record_probed
	# One sample for each instruction that ran.
	"$SPGO_BPF" export out --format counts -o counts.txt
	objdump -d --no-show-raw-insn app | awk '
		FILENAME != "-" { if (/^[0-9a-f]+-[0-9a-f]+:/) runs[++count] = $0; next }
		$1 ~ /^[0-9a-f]+:$/ {
			address = sprintf("%16s", substr($1, 1, length($1) - 1)); sum = 0
			for (i in runs) {
				split(runs[i], run, /[-:]/)
				if (sprintf("%16s", run[1]) <= address && address <= sprintf("%16s", run[2]))
					sum += run[3]
			}
			if (sum) print address, sum
		}' counts.txt - | store_counts app samples --source ip
	"$SPGO_BPF" export samples --format llvm-text -o app.txt
	grep -q CFGChecksum app.txt
	applies_probes app.txt
}

@test "lines are counted on request, and for other formats, as if there were no probes" {
	cat >app.c <<-END
		volatile int sink;
		__attribute__((noinline)) int f(int x) { return sink += x; }
		static int g(int x) { sink = x; return sink; }
		int main(void) { for (unsigned i = 0;; i++) sink = i % 8 ? f(i) + g(i) : sink * g(f(3)); }
	END
	record_probed
	text --no-probes -o probed.txt
	"$SPGO_BPF" export out --gcc-version 16 -o probed.afdo
	"$SPGO_BPF" export out --format pprof -o probed.pgo
	"$SPGO_BPF" export out --format bolt -o probed.fdata
	assert_equal "$(jq .probes probed.*.manifest.json | sort -u)" false
	CLANG_PROBES="-O2 $CLANG_PROFILING" record_probed -funique-internal-linkage-names
	text -o plain.txt
	for side in probed plain; do
		sed -nE 's/^ ([0-9.]+): ([0-9]+ )?([^:]*):[0-9]+$/\1 \3/p' $side.txt >$side.calls
	done
	assert_equal "$(grep -c '^0\.[1-9]' plain.calls)" 4
	diff -u plain.calls probed.calls
}

@test "probes are found in a stripped binary, and in its debug file" {
	record_probed
	text -o expected.txt
	objcopy --only-keep-debug app app.debug
	objcopy --remove-section '.pseudo_probe*' app.debug bare.debug
	strip app
	text --binary app --debug-file bare.debug | diff -u expected.txt -
	objcopy --remove-section '.pseudo_probe*' app
	text --binary app --debug-file app.debug | diff -u expected.txt -
}

@test "damaged probes are refused, and the lines still serve" {
	record_probed
	objcopy --dump-section .pseudo_probe=whole app
	head -c -1 whole >short
	objcopy --update-section .pseudo_probe=short app
	run -1 text --binary app
	assert_contains "$output" "the pseudo-probes of app are damaged: a section ends early"
	text --binary app --no-probes | grep '^decide:'
	"$SPGO_BPF" report out --binary app | grep decide
	run -1 "$SPGO_BPF" doctor app
	assert_contains "$output" "are damaged"
}

# Writes main.c, which spends a part of its time in part.c.
write_two_units() {
	cat >main.c <<-END
		volatile int sink;
		void part(int);
		static __attribute__((noinline)) void step(int i) { if (i % 3) sink = i; else sink *= 3; }
		int main(void) { for (int i = 0;; i++) { for (int j = 0; j < 20; j++) step(i + j); part(i); } }
	END
	cat >part.c <<-END
		static volatile int sink;
		static __attribute__((noinline)) void step(int i) { sink = i; }
		void part(int i) { step(i); step(i + 1); }
	END
}

@test "where only some units have probes, most of the counts decide, and the rest is told" {
	write_two_units
	clang-19 -O2 $CLANG_PROFILING -c main.c part.c
	clang-19 $CLANG_PROBES main.c part.o -o app
	traced_edges app | store_counts app out
	run -0 text --symbol-list --format llvm -o app.prof
	assert_contains "$output" "left out, because they are in code without pseudo-probes"
	llvm-profdata-19 show --sample --show-prof-sym-list app.prof >shown
	grep -x main shown
	run ! grep -x part shown
	text | body_of main | grep ' part:[1-9]'

	clang-19 $CLANG_PROBES main.o part.c -o app
	traced_edges app | store_counts app other
	run -0 "$SPGO_BPF" export other --format llvm-text -o lines.txt
	assert_contains "$output" "the profile counts lines"
	grep '^part:' lines.txt
	run ! grep CFGChecksum lines.txt
}

@test "a library without probes is left out of a probe profile, and one with them joins lines" {
	write_two_units
	for probed in app libpart.so; do
		rm -rf out
		clang-19 -O2 $CLANG_PROFILING "-f$([[ $probed == app ]] && echo no-)${PROBE_FLAG#-f}" \
			-shared -fPIC part.c -o libpart.so
		clang-19 -O2 $CLANG_PROFILING "-f$([[ $probed == app ]] || echo no-)${PROBE_FLAG#-f}" \
			main.c libpart.so -o app
		random_edges app 100 | store_counts app out
		random_edges libpart.so 100 | store_counts libpart.so out
		text -o $probed.txt 2>$probed.log
	done
	assert_contains "$(<app.log)" "libpart.so has no probes"
	assert_equal "$(jq -r '.inputs.builds[].name' app.txt.manifest.json)" app
	grep -q CFGChecksum app.txt
	grep '^part:' libpart.so.txt
	run ! grep CFGChecksum libpart.so.txt
}

@test "functions that share a name are left out, since only one checksum survives" {
	write_two_units
	clang-19 $CLANG_PROBES -fno-unique-internal-linkage-names main.c part.c -o app
	traced_edges app | store_counts app out
	run -0 text -o app.txt
	assert_contains "$output" "such as step, because the compiler knows others by the same name"
	assert_equal "$(sed -n 's/^\([^ :]*\):.*/\1/p' app.txt | sort | xargs)" "main part"

	echo '__attribute__((weak)) void part(int i) {}' >weak.c
	clang-19 $CLANG_PROBES main.c weak.c part.c -o app
	traced_edges app | store_counts app weak
	"$SPGO_BPF" export weak --format llvm-text -o weak.txt
	run ! grep '^part:' weak.txt
}

@test "releases add up where checksums agree, and elsewhere the newest is made as hot as both" {
	cp "$WORKLOADS/biased.c" app.c
	mkdir old new
	clang-19 $CLANG_PROBES app.c -o old/app
	add_branch
	clang-19 $CLANG_PROBES app.c -o new/app
	traced_edges old/app | multiply_edges 9 |
		store_counts old/app out --start-ns 1000000000000000000 --end-ns 1000000100000000000
	traced_edges new/app |
		store_counts new/app out --start-ns 1100000000000000000 --end-ns 1100000100000000000
	text --binary old/app -o old.txt
	text --binary new/app -o new.txt
	text --program app -o sum.txt
	applies_probes sum.txt -mllvm -salvage-stale-profile=false

	for side in old new sum; do
		body_of decide <$side.txt | sed -nE 's/^ ([0-9]+):.*/\1/p; /CFG/p' >$side.probes
	done
	run ! cmp -s old.probes new.probes
	diff -u new.probes sum.probes
	# The changed function runs as often as one that did not change.
	changed=$(sed -n 's/^decide:.*://p' sum.txt)
	same=$(sed -n 's/^decide_inlined:.*://p' sum.txt)
	assert_between "$changed" $((same * 3 / 4)) $((same * 5 / 4))
	assert_between "$same" $(($(sed -n 's/^decide_inlined:.*://p' new.txt) * 3 / 2)) $((1 << 30))
}

@test "build and flags give a profile of probes what it needs, with or without unique names" {
	local names lto
	for names in -funique-internal-linkage-names -fno-unique-internal-linkage-names; do
		record_probed $names
		"$SPGO_BPF" export out -o app.prof
		clang-19 -O2 $("$SPGO_BPF" flags --profile app.prof clang-19) -Werror -S -emit-llvm app.c
		assert_between "$(clang_odds app.ll decide)" 88 92
		# No function is without counts, the static ones included.
		run ! grep 'function_entry_count", i64 -1' app.ll
		for lto in -fno-lto -flto=thin; do
			run -0 "$SPGO_BPF" build --profile out -- clang-19 -O2 -Werror -fuse-ld=lld $lto app.c -o rebuilt
			assert_contains "$output" "covering 100"
			[[ $output != *warning* ]]
			assert_equal "$("$SPGO_BPF" diff app.prof rebuilt --json | jq .match.lines_percent)" 100
		done
	done
}

@test "a build that strips its program ships no probes, and keeps them in its debug file" {
	local step
	record_probed -fno-unique-internal-linkage-names
	for step in '-s' '&& strip new' '&& install -s new copy && mv copy new' '&& objcopy -Sx new' \
		-Wl,-O1,-s '&& llvm-strip-19 --strip-unneeded new' \
		'&& objcopy --only-keep-debug new new.debug && strip --strip-unneeded new'; do
		"$SPGO_BPF" build --profile out -- sh -c "clang-19 -O2 app.c -o new $step"
		run ! grep -e pseudo_probe -e decide_inlined new
		./new 100
	done
	cp /bin/cat strip
	"$SPGO_BPF" build -- sh -c 'clang-19 -O2 app.c -o new && strip -N sink new && ./strip app.c >copy.c'
	grep pseudo_probe new
	"$SPGO_BPF" build -- sh -c 'clang-19 -O2 app.c -o new && objcopy --only-keep-debug new new.debug && strip new'
	traced_edges new | store_counts new new.out
	"$SPGO_BPF" export new.out --debug-file new.debug --format llvm-text | grep CFGChecksum
}

@test "a unit whose flags rule out probes gets none, and no profile of them" {
	local flags
	record_probed -fno-unique-internal-linkage-names
	for flags in -S '-c -fno-integrated-as' '-c -fembed-bitcode' '-c -fno-pseudo-probe-for-profiling'; do
		"$SPGO_BPF" build -- clang-19 -O2 $flags app.c -o unit
		run ! grep pseudo_probe unit
		run -1 "$SPGO_BPF" build --profile out -- clang-19 -O2 $flags app.c -o unit
		assert_contains "$output" "no unit got the profile: the profile counts pseudo-probes"
	done
}

@test "build counts an inlined function that left no instruction, and tells another program's probes" {
	cat >app.c <<-END
		volatile int sink;
		static inline int same(int x) { return x; }
		__attribute__((noinline)) void work(int x) { sink = same(same(same(x))); }
		int main(void) { for (;;) work(sink); }
	END
	record_probed -fno-unique-internal-linkage-names
	text | grep ' same:'
	: >empty.c
	run -0 "$SPGO_BPF" build --profile out -- clang-19 -O2 -c app.c empty.c
	assert_contains "$output" "covering 100"
	run -1 "$SPGO_BPF" build --profile out -- clang-19 -O2 "$WORKLOADS/demo.c" -o app
	assert_contains "$output" "the profile of another program"
}

@test "build warns of a source whose path is spelled otherwise" {
	record_probed
	run -0 "$SPGO_BPF" build --profile out -- clang-19 -O2 ./app.c -o rebuilt
	assert_contains "$output" "spell it as the recorded build did"
}

@test "build asks for salvage only where clang has it, and for no probes with a profile of lines" {
	record_probed
	"$SPGO_BPF" export out --no-probes -o lines.prof
	run -0 "$SPGO_BPF" flags --profile lines.prof clang-19
	assert_contains "$output" "-mllvm -salvage-stale-profile"
	[[ $output != *$PROBE_FLAG* ]]
	"$SPGO_BPF" build --profile lines.prof -- clang-14 -O2 -c app.c
}
