# shellcheck shell=bash disable=SC2034 # the harness reads the variables
# pulldown-cmark, the Markdown renderer of rustdoc and mdBook. A job is an awk program that prints a
# document. The crate's own command reads only standard input and prints all the HTML, so
# workloads/pulldown-cmark/render.rs takes its place.

# shellcheck source=scripts/gains/programs/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

LANGUAGE=rust
TITLE="pulldown-cmark 0.9"

unpack_crates() {
	debian_update && debian_unpack librust-{pulldown-cmark,bitflags,memchr,unicase}-dev
}

# compile_crate NAME EDITION DIRECTORY COMPILER FLAG...
compile_crate() {
	"${@:4}" --crate-type=rlib --crate-name="$1" --edition="$2" --cap-lints=allow -L "$PWD" "$3/src/lib.rs"
}

compile() {
	local crates
	crates=$(cached pulldown-cmark-crates unpack_crates)/usr/share/cargo/registry || return
	# shellcheck disable=SC2016 # the script expands its own arguments
	printf '%s\n' '#!/bin/sh' 'printf "%s\n" cc "$@" >linker.args' >save-arguments &&
		chmod +x save-arguments || return

	# The --cfg options are those that the crates' build scripts choose on x86-64.
	compile_crate bitflags 2018 "$crates"/bitflags-* "$@" &&
		compile_crate memchr 2018 "$crates"/memchr-* "$@" --cfg='feature="std"' \
			--cfg=memchr_runtime_{simd,sse2,sse42,avx} &&
		compile_crate unicase 2015 "$crates"/unicase-* "$@" \
			--cfg=__unicase__{iter_cmp,default_hasher,const_fns,core_and_alloc} &&
		compile_crate pulldown_cmark 2021 "$crates"/pulldown-cmark-* "$@" \
			--extern={bitflags=libbitflags,memchr=libmemchr,unicase=libunicase}.rlib &&
		"$@" --edition=2021 -L "$PWD" --extern=pulldown_cmark -Csave-temps -Clinker="$PWD/save-arguments" \
			--out-dir="$PWD" "$WORKLOADS/render.rs" &&
		sed '/^-o$/,+1d' linker.args >link.args
}

describe_job() {
	local document
	document=$(generated_input "$WORKLOADS/$1/$2.awk") || return
	arguments=("$document")
}
