#include "record/target/bpf_object.h"

#include <bpf/bpf.h>
#include <sys/mman.h>

static size_t array_bytes(const struct bpf_map *map)
{
	return (size_t)bpf_map__value_size(map) * bpf_map__max_entries(map);
}

void *object_map_array(const struct bpf_map *map)
{
	void *values = mmap(NULL, array_bytes(map), PROT_READ | PROT_WRITE, MAP_SHARED,
			    bpf_map__fd(map), 0);

	return values == MAP_FAILED ? NULL : values;
}

void object_unmap_array(const struct bpf_map *map, void *values)
{
	if (values)
		munmap(values, array_bytes(map));
}

/* Each object keeps its own variables. */
static const struct bpf_map *lent_map(const struct bpf_object *lender, const struct bpf_map *map)
{
	return lender && !bpf_map__is_internal(map)
		       ? bpf_object__find_map_by_name(lender, bpf_map__name(map))
		       : NULL;
}

int object_share_maps(struct bpf_object *object, const struct bpf_object *lender)
{
	int error = 0;

	for (struct bpf_map *map = NULL; !error && (map = bpf_object__next_map(object, map));) {
		const struct bpf_map *lent = lent_map(lender, map);

		if (lent)
			error = bpf_map__reuse_fd(map, bpf_map__fd(lent));
	}
	return error;
}

int object_seal_private_maps(struct bpf_object *object, const struct bpf_object *lender)
{
	int error = 0;

	for (struct bpf_map *map = NULL; !error && (map = bpf_object__next_map(object, map));) {
		if (bpf_map__map_flags(map) & BPF_F_WRONLY && !lent_map(lender, map))
			error = bpf_map_freeze(bpf_map__fd(map));
	}
	return error;
}

int object_program_fd(const struct bpf_object *object, const char *name)
{
	return bpf_program__fd(bpf_object__find_program_by_name(object, name));
}

int object_run(int program_fd, const uint64_t *arguments, size_t count)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = arguments,
		    .ctx_size_in = count * sizeof(*arguments));

	return bpf_prog_test_run_opts(program_fd, &run) ?: (int)run.retval;
}
