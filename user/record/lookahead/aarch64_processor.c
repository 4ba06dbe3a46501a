#include "record/lookahead/processor.h"

#include "bpf/table.h"
#include "bpf/target.h"
#include "bpf/walk.h"
#include "record/lookahead/aarch64_traits.h"

#include "bpf/lookahead.skel.h"

int processor_describe(struct lookahead_bpf *bpf)
{
	bpf->bss->traits = a64_traits_here();
	return 0;
}
