/* Cutting a stream into records, some of which hold others, compressed. */
#pragma once

#include "base/error.h"
#include "perfdata/recording.h"
#include "perfdata/stream.h"

#define RECORDS_UNTIL_END UINT64_MAX

/*
 * Gives `recording` the records before the position `end`. Sets `*truncated` if the stream stops
 * short of that, or within a record.
 */
bool records_read(struct stream *stream, uint64_t end, struct recording *recording, bool *truncated,
		  GError **error);
