# Fusing a * b + c would make the corrected counts depend on the machine.
$(BUILD)/user/correction/%.o: ALL_CFLAGS += -ffp-contract=off
