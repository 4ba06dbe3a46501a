/* Two ways to count one branch stack: the product's own code, and a ring buffer as perf has one. */
#include "table_designs.h"
#include "stack.h"

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 20);
} ring SEC(".maps");

struct bench_call call;

SEC("raw_tp")
int run_design(void *context)
{
	__u64 start_ns = bpf_ktime_get_ns();

	if (call.design == DESIGN_TABLE) {
		struct sample sample;

		/* The addresses stand in for places: every design would need those alike. */
		if (sample_begin(&sample)) {
			stack_count(&sample, (struct stack *)call.entries, call.depth);
			sample_end(&sample);
		}

	} else if (call.design == DESIGN_RING) {
		bpf_ringbuf_output(&ring, &call, sizeof(call), BPF_RB_NO_WAKEUP);
	}
	call.elapsed_ns = bpf_ktime_get_ns() - start_ns;
	return 0;
}
