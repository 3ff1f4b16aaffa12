# The targets that check the project; included by the top Makefile.

UNITS = $(patsubst %.c,$(BUILD)/%,$(wildcard t/unit/*.c))
EVERY_ARCHIVE = $(PROGRAMS:%=$(BUILD)/lib%.a) $(CONNECTOR) $(BACKEND) $(CORE)
EVERY_LIBRARY = $(call libs,$(EVERY_PACKAGE)) -ldl -lm

$(UNITS): %: %.o $(EVERY_ARCHIVE)
	$(LINK) -o $@ $^ $(EVERY_LIBRARY)

test-programs: all $(UNITS)

include t/fuzz/rules.mk

# The build is a second make, since this one asked pkg-config before t/deps had installed anything.
AGAIN = -s $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
IN_THIS_BUILD = DD_BIN=$(abspath $(BIN)) DD_BUILD=$(abspath $(BUILD))

demo:
	@t/deps demo
	@echo 'Building...' && $(MAKE) $(AGAIN) all $(BUILD)/t/tools/duckdb-sql
	@$(IN_THIS_BUILD) t/demo

test:
	@t/deps test
	@$(MAKE) $(AGAIN) test-programs
	@$(IN_THIS_BUILD) t/run $(T)

# UBSan loads a libstdc++ before libduckdb can ask for its own, newer one; so it is given that one.
test-sanitized:
	@mkdir -p build/asan/runtime && ln -sf -t build/asan/runtime \
		$(addprefix $(abspath $(or $(DD_TOOLS),build/tools))/engines/lib/,libstdc++.so.6 libgcc_s.so.1)
	@$(MAKE) -s BUILD=build/asan BIN=build/asan/bin \
		LDFLAGS=-Wl,--disable-new-dtags,-rpath,$(abspath build/asan/runtime) \
		CFLAGS='-O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined' test

MEASURED = $(patsubst $(BUILD)/%,build/gcov/%,$(call objects,$(PROGRAMS) libcommon))

coverage:
	@[ ! -d build/gcov ] || find build/gcov -name '*.gcda' -delete
	@$(MAKE) -s BUILD=build/gcov BIN=build/gcov/bin CFLAGS='-O0 -g --coverage -fprofile-update=atomic' test
	@t/coverage 90 $(MEASURED)

BENCH = probe schema windows ledger conf trips

bench:
	@t/deps test bench
	@$(MAKE) $(AGAIN) all $(BUILD)/t/tools/duckdb-sql
	@for name in $(BENCH); do $(IN_THIS_BUILD) t/bench/$$name || exit; done

C_FILES = $(shell find dd* libcommon t -name '*.[ch]' 2>/dev/null | sort)
SHELL_FILES = $(shell find t man -name '*.bats' -o -name '*.bash' | sort) \
	$(shell grep -rlIE '^\#!/(usr/)?bin/(env )?(ba)?sh' bin t .ci 2>/dev/null)

# A third of the analyzer's default budget for each function, which halves the time.
ANALYZER = -Xclang -analyzer-config -Xclang max-nodes=75000

$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy
	@clang-tidy --quiet $< -- $(LANGUAGE) $(WARNINGS) $(ANALYZER) >$@ 2>&1 || { cat $@; exit 1; }

lint: $(SOURCES:%.c=$(BUILD)/%.tidy)
	@t/layers
	@clang-format --dry-run -Werror $(C_FILES)
	@shellcheck -x $(sort $(SHELL_FILES))
	@mandoc -Tlint -Wwarning $(PAGES)

format:
	@clang-format -i $(C_FILES)

.PHONY: demo test-programs test test-sanitized coverage bench lint format
