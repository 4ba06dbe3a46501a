# Fusing a * b + c would make the corrected counts depend on the machine.
$(BUILD)/user/flow/%.o: ALL_CFLAGS += -ffp-contract=off
