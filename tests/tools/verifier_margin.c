/*
 * Loads the look-ahead program, without attaching it, and prints what it uses of the verifier's
 * limits: instructions, and the bytes of stack and the frames of its deepest chains of calls.
 */
#include <bpf/bpf.h>
#include <stdio.h>
#include <string.h>

#include "record/lookahead/program.h"
#include "record/sample/table.h"
#include "record/target/membership.h"

#define LOG_STATISTICS 4
#define MOST_INSTRUCTIONS (1 << 16)
#define MOST_FUNCTIONS 256
/* Linux 6.1 rounds each frame up to this. Later kernels take 16, or give each frame a stack. */
#define FRAME_UNIT 32

/* As the kernel has it, without the functions that it found unused. */
struct program {
	struct bpf_insn code[MOST_INSTRUCTIONS];
	struct bpf_func_info functions[MOST_FUNCTIONS];
	unsigned long frames[MOST_FUNCTIONS];
	struct bpf_prog_info info;
};

struct depth {
	unsigned long bytes;
	unsigned int calls;
};

static int read_back(struct program *p, int fd)
{
	__u32 size = sizeof(p->info);

	p->info = (struct bpf_prog_info){
		.xlated_prog_len = sizeof(p->code),
		.xlated_prog_insns = (size_t)p->code,
		.nr_func_info = MOST_FUNCTIONS,
		.func_info_rec_size = sizeof(p->functions[0]),
		.func_info = (size_t)p->functions,
	};
	return bpf_obj_get_info_by_fd(fd, &p->info, &size);
}

/* NOLINTNEXTLINE(misc-no-recursion): the verifier has found no cycle */
static struct depth deepest(const struct program *p, size_t function)
{
	size_t end = function + 1 < p->info.nr_func_info
			     ? p->functions[function + 1].insn_off
			     : p->info.xlated_prog_len / sizeof(p->code[0]);
	struct depth most = { 0 };

	/* By now, a call has its function's number, and bpf_loop() has become such a call. */
	for (size_t at = p->functions[function].insn_off; at < end; at++) {
		if (p->code[at].code != (BPF_JMP | BPF_CALL) ||
		    p->code[at].src_reg != BPF_PSEUDO_CALL)
			continue;

		struct depth below = deepest(p, p->code[at].imm);

		most = (struct depth){ MAX(most.bytes, below.bytes), MAX(most.calls, below.calls) };
	}
	most.bytes += (MAX(p->frames[function], 1) + FRAME_UNIT - 1) / FRAME_UNIT * FRAME_UNIT;
	most.calls++;
	return most;
}

static int load(struct lookahead *lookahead, struct table *table)
{
	struct bpf_object_skeleton *skeleton = lookahead->skeleton;

	return table_prepare(table, *skeleton->obj, lookahead->table_config) ?:
		       membership_prepare(*skeleton->obj, lookahead->target_config, TARGET_FAMILY) ?:
		       bpf_object__load_skeleton(skeleton);
}

int main(void)
{
	static char log[1 << 16];
	static struct program p;
	struct walk_limits limits = lookahead_limits((struct walk_limits){ .on_timer = true });
	auto_ptr(lookahead) lookahead = NULL;
	auto_ptr(table) table = NULL;

	if (table_create(0, &table) || lookahead_create(&limits, table_cpus(table), &lookahead))
		g_error("cannot open the program");

	struct bpf_program *program =
		bpf_object__find_program_by_name(*lookahead->skeleton->obj, "on_sample");

	bpf_program__set_log_level(program, LOG_STATISTICS);
	bpf_program__set_log_buf(program, log, sizeof(log));

	int error = load(lookahead, table) ?: read_back(&p, bpf_program__fd(program));
	char *frames = strstr(log, "stack depth "), *processed = strstr(log, "processed ");

	if (error || !frames || !processed) {
		g_printerr("the verifier refuses the program: %s\n%s", g_strerror(-error), log);
		return 1;
	}
	frames += strlen("stack depth");
	if (!g_ascii_isdigit(frames[1])) {
		g_printerr("this kernel lists the frames in another form:\n%s", log);
		return 1;
	}
	for (size_t i = 0; i < p.info.nr_func_info; i++)
		p.frames[i] = strtoul(frames + 1, &frames, 10);

	struct depth depth = deepest(&p, 0);

	printf("%lu instructions, %lu bytes of stack, %u frames\n",
	       strtoul(processed + strlen("processed "), NULL, 10), depth.bytes, depth.calls);
	if (g_getenv("SPGO_BPF_DEBUG"))
		fputs(log, stderr);
	return 0;
}
