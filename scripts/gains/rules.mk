# The timers of the gain benchmarks.

GAINS_PROGRAMS := $(addprefix $(BUILD)/scripts/gains/,take_turns ask_in_turns)

.PHONY: gains-programs
test-programs gains-programs: $(GAINS_PROGRAMS)

$(GAINS_PROGRAMS): %: %.o $(BUILD)/scripts/gains/turns.o
	$(link)
