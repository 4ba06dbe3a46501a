#!/usr/bin/env bats
# The guide for Go, as tests/e2e/guides.bats runs the others. A profile recompiles Go's library.

load ../lib/common
load ../lib/conda
load ../lib/profiles
load ../lib/pages

@test "the guide for Go" {
	require_bpf
	require_command micromamba
	PATH=$BUILD:$(conda_prefix go go-nocgo)/bin:$PATH
	export GOCACHE=$SPGO_TEST_CACHE/go-build GOTOOLCHAIN=local GOPROXY=off
	unset SUDO_UID SUDO_GID
	mkdir "$BATS_TEST_TMPDIR/work" && cd "$BATS_TEST_TMPDIR/work"
	cp "$WORKLOADS/guides/main.go" .
	go mod init app
	follow_page docs/guides/go.md
	page_has_doctors_flags docs/guides/go.md app
}
