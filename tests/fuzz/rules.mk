# `make fuzz` runs the readers of .spgo files, perf.data, profiles, pseudo-probes, binaries and GCC's graphs
# under libFuzzer, with sanitizers, each for FUZZ_SECONDS. `make fuzz-quick` is a short run from a fixed seed.

FUZZ_CC ?= $(BPF_CLANG)
FUZZ_SECONDS ?= 60
FUZZ_FLAGS := -std=gnu11 $(WARNINGS) -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

FUZZ_BUILD := $(BUILD)/instrumented
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZED_SOURCES := $(filter $(patsubst %,user/%/%,arch base binary correction counts dwarf export format gcda gimple \
	perfdata profile),$(SOURCES))
FUZZED_OBJECTS := $(FUZZED_SOURCES:%.c=$(FUZZ_BUILD)/%.o)

.PHONY: fuzz fuzz-quick

$(FUZZ_BUILD)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(call step,CC) $(FUZZ_CC) $(ALL_CPPFLAGS) $(FUZZ_FLAGS) -MD $(depend) -c $< -o $@

# The readers are instrumented. What else they need comes from the ordinary archive.
$(FUZZERS): $(BUILD)/%: $(FUZZ_BUILD)/%.o $(FUZZED_OBJECTS) $(ARCHIVE)
	@mkdir -p $(@D)
	$(call step,LINK) $(FUZZ_CC) $(FUZZ_FLAGS) $^ $(ALL_LDLIBS) -o $@

fuzz fuzz-quick: $(FUZZERS) $(addprefix $(BUILD)/tests/tools/,make_perf_data rewrite_profile)

fuzz:
	tests/fuzz/run $(BUILD) -max_total_time=$(FUZZ_SECONDS)

fuzz-quick:
	tests/fuzz/run $(BUILD) -seed=1 -runs=3000 -verbosity=0

-include $(wildcard $(FUZZ_BUILD)/*/*/*.d)
