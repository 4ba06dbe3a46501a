#include "record/lookahead/processor.h"

#include <bpf/bpf.h>

#include "bpf/table.h"
#include "bpf/target.h"
#include "bpf/walk.h"

#include "bpf/lookahead.skel.h"
#include "record/lookahead/x86_forms.h"
#include "record/target/bpf_object.h"

/* The table is frozen, so that not even the recorder can make a walk decode wrongly. */
int processor_describe(struct lookahead_bpf *bpf)
{
	const struct bpf_map *map = bpf->maps.form_table;
	struct form_table *table = object_map_array(map);

	if (!table)
		return -errno;
	form_table_load(table);
	object_unmap_array(map, table);
	return bpf_map_freeze(bpf_map__fd(map));
}
