# The generator runs once, during a build for x86-64. Only the table that it writes becomes part of the program.
GENERATOR := $(FOR_BUILD)/user/record/lookahead/generator
GENERATOR_OBJECTS := $(filter-out $(GENERATOR)/main.o, \
	$(patsubst %.c,$(FOR_BUILD)/%.o,$(wildcard user/record/lookahead/generator/*.c)))

$(GENERATOR)/generate: $(GENERATOR)/main.o $(GENERATOR_OBJECTS)
	$(link_for_build)

$(GENERATOR)/forms.zst: $(GENERATOR)/generate
	$(call step,GENERATE) $< >$@

$(BUILD)/user/record/lookahead/x86_forms.o: $(GENERATOR)/forms.zst
# Link-time optimization would assemble it later, without this path.
$(BUILD)/user/record/lookahead/x86_forms.o: private ALL_CFLAGS += -Wa,-I$(GENERATOR) -fno-lto

-include $(wildcard $(GENERATOR)/*.d)
