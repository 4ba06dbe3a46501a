# The timer of the gain benchmarks.

test-programs: $(BUILD)/scripts/gains/take_turns

$(BUILD)/scripts/gains/take_turns: %: %.o
	$(link)
