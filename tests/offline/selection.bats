#!/usr/bin/env bats
# Selecting, ageing and weighing counts; several builds in one profile; the manifest.
# bats file_tags=quick
# shellcheck disable=SC2086 # CLANG_PROFILING is a list of flags

load ../lib/common
load ../lib/profiles

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	mkdir v1 v2
	clang-19 -O2 $CLANG_PROFILING "$WORKLOADS/biased.c" -o v1/app
	{ echo 'int added(int x) { return x * 3; }' && cat "$WORKLOADS/biased.c"; } >v2.c
	clang-19 -O2 $CLANG_PROFILING v2.c -o v2/app
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp -r "$BATS_FILE_TMPDIR"/v[12] .
	runs=0
	unset DEBUGINFOD_URLS
}

# part ELF DIRECTORY END [OPTION...] <EDGES: an hour's counts, from a recorder of their own.
part() {
	local end_ns
	end_ns=$(date --utc --date "$3" +%s)000000000
	store_counts "$1" "$2" --run-id $((++runs)) --start-ns $((end_ns - 3600000000000)) --end-ns "$end_ns" "${@:4}"
}

# calls COUNT FUNCTION ELF DIRECTORY END [OPTION...]: a part in which only that function is entered.
calls() {
	local entry
	entry=$(address_of "$3" "$2")
	part "${@:3}" <<<"outside $entry $entry $1"
}

# heads ARGUMENT...: prints FUNCTION=ENTRIES for each function of the profile.
heads() {
	"$SPGO_BPF" export --format llvm-text "$@" | awk -F : '/^[^ ]/ { print $1 "=" $3 }' | sort | xargs
}

# Each count is a power of two, so a sum tells which were taken.
make_fleet() {
	calls 1 decide v1/app fleet '2026-03-01 10:00' --label service=api --label zone=a --cpu-model 'AMD EPYC 7763'
	calls 2 decide v1/app fleet '2026-03-01 20:00' --label service=api --label zone=a --cpu-model 'AMD EPYC 7763'
	calls 4 decide v1/app fleet '2026-03-02 10:00' --label service=api --label zone=b --cpu-model 'Intel(R) Xeon(R)  Gold'
	calls 8 decide v1/app fleet '2026-03-09 12:00' --label service=web --label zone=a
}

@test "labels, CPU models and times select counts" {
	make_fleet
	assert_equal "$(heads fleet --label service=api)" decide=7
	assert_equal "$(heads fleet --label service=api --label 'zone = a')" decide=3
	assert_equal "$(heads fleet --label zone=a --label service=web --label zone=b)" decide=8
	assert_equal "$(heads fleet --cpu-model 'intel xeon gold')" decide=4
	assert_equal "$(heads fleet --cpu-model epyc --cpu-model Xeon)" decide=7
	assert_equal "$(heads fleet --since 2026-03-02)" decide=12
	assert_equal "$(heads fleet --since 2026-03-01 --until 2026-03-01)" decide=3
	assert_equal "$(heads fleet --since '2026-03-01 21:00 +01:00')" decide=14
	assert_equal "$(heads fleet --until '2026-03-01 21:00 +01:00')" decide=1
	assert_equal "$(heads fleet --since 7d)" decide=8
	assert_equal "$(heads fleet --until 7d)" decide=7
	assert_equal "$(heads fleet --since 20h --label service=api)" decide=6
}

@test "a selection that matches nothing says what there is" {
	make_fleet
	for selection in --label=service=ap --cpu-model=graviton --since=2027-01-01 --program=ap; do
		run -1 "$SPGO_BPF" export fleet $selection -o profile
		assert_contains "$output" "no counts match ${selection%%=*}"
		assert_contains "$output" "from 2026-03-01T10:00:00Z to 2026-03-09T12:00:00Z"
		assert_contains "$output" "binaries: app"
		assert_contains "$output" "service=api, service=web, zone=a, zone=b"
		assert_contains "$output" "AMD EPYC 7763, Intel(R)"
	done
	[[ ! -e profile && ! -e profile.manifest.json ]]
}

@test "a merged file goes whole to one side of a bound, with a warning unless that is midnight" {
	make_fleet
	"$SPGO_BPF" merge fleet -o merged
	assert_equal "$(heads merged --since 2026-03-02 2>&1)" decide=12
	assert_equal "$(heads merged --since '2026-03-01 15:00' 2>since)" decide=15
	assert_contains "$(<since)" "is used whole"
	run -1 "$SPGO_BPF" export merged --until '2026-03-01 15:00' -o profile
	assert_contains "$output" "is left out"
}

@test "merge selects among its inputs, loses nothing that it holds, and does not weigh" {
	make_fleet
	"$SPGO_BPF" merge fleet --label service=web -o merged
	assert_equal "$(heads merged)" decide=8
	"$SPGO_BPF" merge fleet merged --until 2026-03-01 -o merged
	assert_equal "$(heads merged)" decide=11
	for option in --half-life=7d --weight=2,fleet --label-weight=2,zone=a; do
		run -2 "$SPGO_BPF" merge fleet $option -o merged
		assert_contains "$output" "to export"
		assert_contains "$("$SPGO_BPF" export --help)" "  ${option%%=*} "
		[[ $("$SPGO_BPF" merge --help) != *"  ${option%%=*} "* ]]
	done
}

@test "counts halve with each half-life before the newest, also between builds" {
	calls 1000000 decide v1/app out '2026-03-15 01:00'
	calls 1000000 main v1/app out '2026-03-01 23:00'
	assert_equal "$(heads out --half-life 7d)" "decide=1000000 main=250000"
	assert_equal "$(heads out --half-life 4w)" "decide=1000000 main=707106" # each half is rounded
	calls 1000000 added v2/app out '2026-03-22 12:00'
	assert_equal "$(heads out --half-life 7d --program app)" "added=1000000 decide=500000 main=125000"
	assert_equal "$(heads out --half-life 1s --program app)" "added=1000000"
	assert_equal "$(heads out --half-life 1s --binary v1/app)" "decide=1000000"
}

@test "a half-life under a day works on parts, and is refused where a merge has lost the hours" {
	calls 1000 decide v1/app out '2026-03-01 12:00'
	calls 1000 main v1/app out '2026-03-01 08:00'
	assert_equal "$(heads out --half-life 2h)" "decide=1000 main=250"
	"$SPGO_BPF" merge out -o out
	run -1 "$SPGO_BPF" export out --half-life 2h -o profile
	assert_contains "$output" "--half-life 1d or more"
}

@test "weights multiply an input or a label, and a part cannot have two" {
	calls 1000 decide v1/app hosts/a 2026-03-01 --label tier=canary
	calls 1000 main v1/app hosts/ab 2026-03-01
	ln -s hosts link
	assert_equal "$(heads hosts/a hosts/ab --weight 2.5,hosts/a/)" "decide=2500 main=1000"
	assert_equal "$(heads link --weight 3,hosts --weight 0.5,./link/ab)" "decide=3000 main=500"
	assert_equal "$(heads hosts --weight 3,hosts --label-weight 0.1,tier=canary)" "decide=300 main=3000"
	run -0 "$SPGO_BPF" export hosts/a --weight 2,hosts/ab -o profile
	assert_contains "$output" "applies to none"
	cp -r hosts/a copy
	run -1 "$SPGO_BPF" export hosts copy --weight 2,copy -o profile
	assert_contains "$output" "differ in weight"
	for option in --weight=2 --weight=0,hosts --weight=0,5,hosts --weight=1,5,hosts --label-weight=1,5,tier=canary; do
		run -2 "$SPGO_BPF" export hosts $option -o profile
	done
}

@test "equally busy machines and builds weigh the same, whatever their rates and sources" {
	calls 8000 decide v1/app out 2026-03-01 --source lbr --period 1000 --cpu-time-ns 5000000
	calls 1000 main v1/app out 2026-03-01 --source lookahead --period 7000 --cpu-time-ns 5000000
	assert_equal "$(heads out)" "decide=8000 main=8000"
	calls 100 added v2/app out 2026-03-01 --source lookahead --period 90000 --cpu-time-ns 5000000
	assert_equal "$(heads out --program app)" "added=8000 decide=8000 main=8000"
	assert_equal "$(heads out --binary v2/app --binary v1/app)" "added=8000 decide=8000 main=8000"
	calls 100 decide v2/app more 2026-03-01 --source lookahead --period 90000 --cpu-time-ns 5000000
	assert_equal "$(heads out more --program app --weight 2,more)" "added=8000 decide=24000 main=8000"
}

@test "--program finds builds among the copies and on debuginfod, and names or skips one that is gone" {
	calls 32 decide v1/app out 2026-03-01
	calls 32 added v2/app out 2026-03-02
	old=$(build_id v1/app)
	mv v1/app kept
	run -1 "$SPGO_BPF" export out --program app -o profile
	assert_contains "$output" "cannot find build $old"
	assert_equal "$(heads out --program app --skip-missing)" added=32
	assert_equal "$(heads out --program app --binary kept)" "added=32 decide=32"
	install -D kept "server/buildid/$old/executable"
	assert_equal "$(DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/cache heads out --program app)" \
		"added=32 decide=32"
	install -D kept "out/binaries/$old/app"
	assert_equal "$(heads out --program app)" "added=32 decide=32"
	assert_equal "$(heads out --program "$(realpath v2/app)")" added=32
	assert_contains "$(heads out --program app --program libap.so 2>&1)" "is of libap.so"
	strip "out/binaries/$old/app"
	run -1 "$SPGO_BPF" export out --program app -o profile
	run -0 "$SPGO_BPF" export out --program app --skip-missing -o profile
	assert_contains "$output" "build $old"
	assert_equal "$(jq -r '.inputs.builds[].build_id' profile.manifest.json)" "$(build_id v2/app)"
}

@test "profile and manifest are the same after a merge, elsewhere, in any order, zone, locale and thread count" {
	for build in v1 v2; do
		for seed in 1 2 3; do
			EDGES_SEED=$seed random_edges $build/app >edges$seed
		done
		for i in {1..20}; do
			part $build/app "host$((i % 2))" "2026-03-0$((i > 17 ? i - 16 : 1)) $i:00" \
				--period $((1000 + i % 3 * 700)) --label "zone=$((i == 19))" <edges$((i % 3 + 1))
		done
	done
	options=(--program app --half-life 1.7d --label-weight '0.3,zone=1' --since 2026-03-01)
	"$SPGO_BPF" export host0 host1 "${options[@]}" --threads 1 -o first.prof
	"$SPGO_BPF" merge host1 host0 -o 'else where/merged'
	find host1 host0 -name '*.spgo' -exec touch --date 2001-01-01 {} +
	TZ=Asia/Kolkata LC_ALL=C.UTF-8 "$SPGO_BPF" export host1 host0 "${options[@]}" --threads 7 -o second.prof
	(cd 'else where' && TZ=America/Adak LC_ALL=C "$SPGO_BPF" export merged "${options[@]}" -o ../third.prof)
	for other in second third; do
		cmp first.prof $other.prof
		cmp first.prof.manifest.json $other.prof.manifest.json
	done
	"$SPGO_BPF" export host0 host1 --program app -o plain.prof
	run -1 cmp first.prof plain.prof
}

@test "the manifest gives the profile's hash, inputs, selection and our version" {
	make_fleet
	"$SPGO_BPF" export fleet --label service=api --since 7d --half-life 1d --weight "2,$PWD/fleet" -o app.prof
	jq -r '.sha256 + "  app.prof"' app.prof.manifest.json | sha256sum --check
	assert_equal "spgo-bpf $(jq -r .spgo_bpf_version app.prof.manifest.json)" "$("$SPGO_BPF" --version)"
	assert_equal "$(jq -c '.selection | [.since, .until, .labels, .half_life_ms, .weights]' app.prof.manifest.json)" \
		'["7d",null,["service=api"],86400000,["2,fleet"]]'
	assert_equal "$(jq -c '.inputs.builds[] | [.build_id, .name, .parts, .end]' app.prof.manifest.json)" \
		"[\"$(build_id v1/app)\",\"app\",3,\"2026-03-02T10:00:00Z\"]"
	"$SPGO_BPF" export fleet --manifest all.json >all.prof
	[[ $(jq .inputs.sha256 all.json) != "$(jq .inputs.sha256 app.prof.manifest.json)" ]]
	"$SPGO_BPF" export fleet --no-manifest -o bare.prof
	[[ ! -e bare.prof.manifest.json ]]
	run -1 "$SPGO_BPF" export fleet -o same --manifest ./same
	run -1 "$SPGO_BPF" export fleet -o profile --manifest v1/app
}

@test "--inputs-from takes a list as find, or an editor on any system, writes it" {
	calls 1 decide v1/app 'a b' 2026-03-01
	calls 2 decide v1/app c 2026-03-01
	printf '\xef\xbb\xbfa b\r\n\r\n c \r\n' >list
	assert_equal "$(heads --inputs-from list)" decide=3
	assert_equal "$(find . -name '*.spgo' -print0 | heads --inputs-from -)" decide=3
	"$SPGO_BPF" merge c --inputs-from <(printf 'a b') -o merged
	assert_equal "$(heads merged)" decide=3
	run -2 "$SPGO_BPF" merge --inputs-from /dev/null -o merged
	assert_contains "$output" "is empty"
}

@test "a part belongs to the time of its newest copy, whether or not it was merged first" {
	calls 1 decide v1/app store '2026-03-01 10:00'
	calls 2 decide v1/app snapshot '2026-03-01 23:30' --open
	runs=$((runs - 1))
	calls 6 decide v1/app store '2026-03-02 00:10' --generation 2
	"$SPGO_BPF" merge snapshot store -o merged
	for inputs in 'snapshot store' merged; do
		assert_equal "$(heads $inputs --until 2026-03-01)" decide=1
		assert_equal "$(heads $inputs --since 2026-03-02)" decide=6
	done
}

@test "a build that runs under several names has that of the selected counts" {
	cp v1/app worker
	calls 1 decide v1/app fleet '2026-03-01 10:00' --label service=api
	calls 2 decide worker fleet '2026-03-02 10:00' --label service=worker
	assert_equal "$(heads fleet --program app --label service=api)" decide=1
	assert_equal "$(heads fleet --program app --until 2026-03-01)" decide=1
	assert_equal "$(heads fleet --program worker)" decide=3
}

@test "weights reach through links, however the current directory was entered" {
	calls 1 decide v1/app real/fleet/near '2026-03-01 10:00'
	calls 10 decide v1/app far '2026-03-01 10:00'
	ln -s "$PWD/far" real/fleet/linked
	ln -s real shortcut
	for directory in real shortcut; do
		cd "$BATS_TEST_TMPDIR/$directory"
		assert_equal "$(heads fleet --weight 2,fleet)" decide=22
		assert_equal "$(heads fleet --weight 2,fleet --weight 3,fleet/linked)" decide=32
	done
}

@test "values that could be misread are refused" {
	make_fleet
	run -2 "$SPGO_BPF" export fleet --half-life 7
	assert_contains "$output" 'Write 7d'
	run -2 "$SPGO_BPF" export fleet --cpu-model ' '
	assert_contains "$output" 'is empty'
	for moment in 2026-03-01-14 2026-03-01-14:00 20260301-1400; do
		run -2 "$SPGO_BPF" export fleet --since $moment
		assert_contains "$output" 'a time of day or a zone'
	done
	assert_equal "$(heads fleet --since '2026-03-01 -14:00')" decide=14
	assert_equal "$(heads fleet --since 2026-03-01T09:00-05:00)" decide=14
}

@test "a list of inputs in UTF-16 is refused with its cause" {
	for encoding in UTF-16LE UTF-16BE; do
		printf '\xef\xbb\xbfout\r\n' | iconv -f UTF-8 -t $encoding >list
		run -2 "$SPGO_BPF" export --inputs-from list
		assert_contains "$output" "list is UTF-16 text. Convert it with iconv"
	done
}

@test "every command finds the copies in a tree of output directories" {
	calls 32 decide v1/app fleet/eu/host1 2026-03-01
	calls 32 decide v1/app fleet/us/host2 2026-03-01
	id=$(build_id v1/app)
	mkdir -p "fleet/us/host2/binaries/$id"
	objcopy --only-keep-debug v1/app "fleet/us/host2/binaries/$id/$id.debug"
	strip v1/app -o "fleet/us/host2/binaries/$id/app"
	strip v1/app -o stripped
	rm v1/app
	assert_equal "$(heads fleet)" decide=64
	"$SPGO_BPF" report fleet --json >report.json
	assert_equal "$(jq -r '.functions[0].name, .binaries[0].problem' report.json | xargs)" "decide null"
	"$SPGO_BPF" diff fleet fleet --json >diff.json
	assert_equal "$(jq '.similarity_percent == 100' diff.json)" true
	run -0 "$SPGO_BPF" doctor stripped --profile fleet
}
