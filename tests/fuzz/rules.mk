# `make fuzz` runs the .spgo reader under libFuzzer, with sanitizers, for FUZZ_SECONDS.

FUZZ_CC ?= $(BPF_CLANG)
FUZZ_SECONDS ?= 60
FUZZ_FLAGS := -std=gnu11 $(WARNINGS) -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

.PHONY: fuzz

$(BUILD)/tests/fuzz/counts_fuzz: tests/fuzz/counts_fuzz.c tests/tools/counts_text.h user/base/log.c \
				 $(wildcard user/counts/*.[ch] user/base/*.h)
	@mkdir -p $(@D)
	$(call step,LINK) $(FUZZ_CC) $(ALL_CPPFLAGS) $(FUZZ_FLAGS) $(filter %.c,$^) $(ALL_LDLIBS) -o $@

fuzz: $(BUILD)/tests/fuzz/counts_fuzz
	@mkdir -p $<.corpus
	G_SLICE=always-malloc $< -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -artifact_prefix=$<- \
		-seed_inputs=tests/data/format-1.spgo $<.corpus
