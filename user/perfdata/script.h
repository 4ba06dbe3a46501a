/*
 * The text of perf script -F ip,brstack --show-mmap-events, which other samplers write too. Each
 * line becomes the record that it stands for.
 */
#pragma once

#include "binary/binary.h"
#include "perfdata/recording.h"
#include "perfdata/stream.h"

struct script {
	/* If no mapping precedes the first sample, this is taken to lie where it was linked. Or
	 * NULL. */
	const struct binary *binary;

	bool lacks_mappings;
	bool has_pids; /* its lines start with one, as with -F pid,ip,brstack */
	bool has_several_processes;
	bool truncated;
};

bool script_recognizes(const uint8_t *head, size_t size);

/* Feeds `hash` the records, so that the layout of the text does not change it. */
bool script_read(struct script *script, struct stream *stream, struct recording *recording,
		 XXH3_state_t *hash, GError **error);
