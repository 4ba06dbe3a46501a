/* What the BPF program must be told of this machine's processor. Each architecture has its own. */
#pragma once

struct lookahead_bpf;

/* For a program that is loaded, and has not run yet. Returns 0 or a negative errno. */
int processor_describe(struct lookahead_bpf *bpf);
