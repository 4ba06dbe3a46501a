/* Which build a recorded file is. */
#pragma once

#include "perfdata/recording.h"

enum evidence {
	EVIDENCE_BUILD_ID,  /* the recording has it */
	EVIDENCE_SAME_FILE, /* it has none, but the very file is still at its path */
	EVIDENCE_NONE,	    /* the counts get a stand-in: see binary/build_id.h */
	EVIDENCE_CONFLICT,  /* likewise, since several files had that path */
	EVIDENCES,
};

/* New counts that describe the file. The recording has that run id, and ended at that time. */
struct counts *identify_file(const struct recording *recording, const struct recorded_file *file,
			     const uint8_t run_id[RUN_ID_BYTES], int64_t end_unix_ns,
			     enum evidence *evidence);
