#include "record/sample/totals.h"

const char *const loss_names[LOSSES] = {
	[LOSS_TABLE_FULL] = "table_full",
	[LOSS_TOO_MANY_FILES] = "too_many_files",
	[LOSS_EMPTY_STACK] = "empty_stack",
	[LOSS_UNKNOWN_MAPPING] = "unknown_mapping",
	[LOSS_UNREADABLE_FILE] = "unreadable_file",
	[LOSS_NEW_CPU] = "new_cpu",
	[LOSS_BUILD_ID_CLASH] = "build_id_clash",
	[LOSS_NOT_SAVED] = "not_saved",
	[LOSS_THROTTLED] = "throttled",
	[LOSS_MULTIPLEXED] = "multiplexed",
};

const char *const elsewhere_names[ELSEWHERES] = {
	[ELSEWHERE_GENERATED] = "generated_code",
	[ELSEWHERE_VDSO] = "vdso",
	[ELSEWHERE_KERNEL] = "kernel",
	[ELSEWHERE_GUEST] = "kvm_guest",
	[ELSEWHERE_EXCLUDED] = "excluded",
};
