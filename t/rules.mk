# The targets that check the project; included by the top Makefile.

UNITS = $(patsubst %.c,$(BUILD)/%,$(wildcard t/unit/*.c))
EVERY_ARCHIVE = $(PROGRAMS:%=$(BUILD)/lib%.a) $(CONNECTOR) $(BACKEND) $(CORE)
EVERY_LIBRARY = $(call libs,$(foreach name,$(PROGRAMS),$($(name)_PACKAGES)) jansson) -ldl -lm

$(UNITS): %: %.o $(EVERY_ARCHIVE)
	$(LINK) -o $@ $^ $(EVERY_LIBRARY)

test-programs: all $(UNITS)

include t/fuzz/rules.mk

test: test-programs
	DD_BIN=$(abspath $(BIN)) DD_BUILD=$(abspath $(BUILD)) t/run $(T)

C_FILES = $(shell find dd* libcommon t -name '*.[ch]' 2>/dev/null | sort)
SHELL_FILES = $(shell find t -name '*.bats' -o -name '*.bash' | sort) \
	$(shell grep -rlIE '^\#!/(usr/)?bin/(env )?(ba)?sh' bin t .ci 2>/dev/null)

$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy
	@clang-tidy --quiet $< -- $(LANGUAGE) $(WARNINGS) >$@ 2>&1 || { cat $@; exit 1; }

lint: $(SOURCES:%.c=$(BUILD)/%.tidy)
	@clang-format --dry-run -Werror $(C_FILES)
	@shellcheck -x $(sort $(SHELL_FILES))
	@$(if $(wildcard man/*.[1-8]),mandoc -Tlint -Wwarning man/*.[1-8])

format:
	@clang-format -i $(C_FILES)

.PHONY: test-programs test lint format
