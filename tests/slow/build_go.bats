#!/usr/bin/env bats
# spgo-bpf build and optimize with Go. A profile recompiles Go's library.

load ../lib/common
load ../lib/conda
load ../lib/go
load ../lib/recording

# A devirtualized call first compares the value's type with the likely one.
is_devirtualized() {
	go tool objdump -s '^main.step$' "$1" | grep -c 'go:itab.main.square'
}

@test "Go: the profile shows in the machine code, and that of another program is refused" {
	prepare_to_record
	use_go
	mkdir app other && cd app
	cp "$WORKLOADS/calls.go" . && go mod init app
	run -0 "$SPGO_BPF" build -- go build
	assert_contains "$output" 'for recording.'
	run -1 is_devirtualized app
	record_go ./app --source lookahead
	run -0 "$SPGO_BPF" build --profile out -- go build -pgo=off -o app-pgo .
	assert_contains "$output" 'with the profile. The program has 100'
	is_devirtualized app-pgo
	assert_equal "$("$SPGO_BPF" flags --profile out/app.pgo go)" "-pgo=$(realpath out/app.pgo)"

	cp "$WORKLOADS/words.go" ../other && cd ../other && go mod init other
	run -1 "$SPGO_BPF" build --profile ../app/out/app.pgo -- go build
	assert_contains "$output" 'is the profile of another program'
}

teardown() {
	stop_started
}
