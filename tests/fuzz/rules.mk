# `make fuzz` runs the .spgo, perf.data and profile readers under libFuzzer, with sanitizers, each
# for FUZZ_SECONDS. `make fuzz-quick` is a short run from a fixed seed.

FUZZ_CC ?= $(BPF_CLANG)
FUZZ_SECONDS ?= 60
FUZZ_FLAGS := -std=gnu11 $(WARNINGS) -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

.PHONY: fuzz fuzz-quick

# Each reader is instrumented. What else it needs comes from the ordinary archive.
$(BUILD)/tests/fuzz/counts_fuzz: tests/fuzz/counts_fuzz.c tests/tools/counts_text.h $(ARCHIVE) \
				 $(wildcard user/counts/*.[ch] user/base/*.h)
	@mkdir -p $(@D)
	$(call step,LINK) $(FUZZ_CC) $(ALL_CPPFLAGS) $(FUZZ_FLAGS) $(filter %.c,$^) $(ARCHIVE) \
		$(ALL_LDLIBS) -o $@

$(BUILD)/tests/fuzz/perfdata_fuzz: tests/fuzz/perfdata_fuzz.c user/process/space.c $(ARCHIVE) \
				   $(wildcard user/perfdata/*.[ch] user/counts/*.[ch] user/base/*.h)
	@mkdir -p $(@D)
	$(call step,LINK) $(FUZZ_CC) $(ALL_CPPFLAGS) $(FUZZ_FLAGS) $(filter %.c,$^) $(ARCHIVE) \
		$(ALL_LDLIBS) -o $@

$(BUILD)/tests/fuzz/profile_fuzz: tests/fuzz/profile_fuzz.c user/counts/wire.c $(ARCHIVE) \
				  $(wildcard user/format/*reader*.[ch] user/format/profile_file.[ch])
	@mkdir -p $(@D)
	$(call step,LINK) $(FUZZ_CC) $(ALL_CPPFLAGS) $(FUZZ_FLAGS) $(filter %.c,$^) $(ARCHIVE) \
		$(ALL_LDLIBS) -o $@

FUZZ_PROGRAMS := $(addprefix $(BUILD)/tests/,fuzz/counts_fuzz fuzz/perfdata_fuzz fuzz/profile_fuzz \
					     tools/make_perf_data tools/rewrite_profile)

fuzz: $(FUZZ_PROGRAMS)
	tests/fuzz/run $(BUILD) -max_total_time=$(FUZZ_SECONDS)

fuzz-quick: $(FUZZ_PROGRAMS)
	tests/fuzz/run $(BUILD) -seed=1 -runs=3000 -verbosity=0
