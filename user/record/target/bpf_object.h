/* The maps and programs of a loaded BPF object, by name. */
#pragma once

#include <bpf/libbpf.h>
#include <stdint.h>

/* All values of an array, in our memory. NULL, with errno set, if that fails. */
void *object_map_array(const struct bpf_map *map);
void object_unmap_array(const struct bpf_map *map, void *values);

/* Gives an opened object the maps of a loaded one, wherever both have a map of the same name. */
int object_share_maps(struct bpf_object *object, const struct bpf_object *lender);

/* Makes the maps that user space may not read unwritable for it too. `lender` may be NULL. */
int object_seal_private_maps(struct bpf_object *object, const struct bpf_object *lender);

int object_program_fd(const struct bpf_object *object, const char *name);

/* Runs a program in the calling thread. Gives what it returns, or -errno. */
int object_run(int program_fd, const uint64_t *arguments, size_t count);
