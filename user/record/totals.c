#include "record/totals.h"

const char *const loss_names[LOSSES] = {
	[LOSS_TABLE_FULL] = "table_full",
	[LOSS_TOO_MANY_IMAGES] = "too_many_processes",
	[LOSS_EMPTY_STACK] = "empty_stack",
	[LOSS_UNKNOWN_PROCESS] = "unknown_process",
	[LOSS_UNKNOWN_MAPPING] = "unknown_mapping",
	[LOSS_REMAPPED] = "remapped",
	[LOSS_UNREADABLE_FILE] = "unreadable_file",
	[LOSS_SIDEBAND] = "sideband_records",
	[LOSS_NEW_CPU] = "new_cpu",
	[LOSS_BUILD_ID_CLASH] = "build_id_clash",
};

const char *const elsewhere_names[ELSEWHERES] = {
	[ELSEWHERE_GENERATED] = "generated_code",
	[ELSEWHERE_VDSO] = "vdso",
	[ELSEWHERE_KERNEL] = "kernel",
	[ELSEWHERE_GUEST] = "kvm_guest",
	[ELSEWHERE_MOVED_TEXT] = "huge_page_text",
	[ELSEWHERE_EXCLUDED] = "excluded",
};
