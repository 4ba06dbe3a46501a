# The timer of servers in the gain benchmarks.

GAINS_PROGRAMS := $(BUILD)/scripts/gains/ask_in_turns

.PHONY: gains-programs
test-programs gains-programs: $(GAINS_PROGRAMS)

$(GAINS_PROGRAMS): %: %.o $(ARCHIVE)
	$(link)
