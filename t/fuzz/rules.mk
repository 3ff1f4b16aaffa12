# make fuzz       runs each libFuzzer target for FUZZ_SECONDS (FUZZ=cron for one); needs clang.
# An input that fails is saved in the target's corpus, which `make test` replays.

FUZZ_TARGETS = $(notdir $(wildcard t/fuzz/corpus/*))
FUZZ ?= $(FUZZ_TARGETS)
FUZZ_SECONDS ?= 120
FUZZ_BUILD = build/fuzz
FUZZ_CFLAGS = -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
FUZZ_LINKS = $(BUILD)/t/fuzz/%.o $(BUILD)/libddconf.a $(BUILD)/libddalert.a $(BUILD)/libddprobe.a \
	$(CONNECTOR) $(CORE)
FUZZ_LIBRARIES = $(call libs,$(ddconf_PACKAGES) yajl jansson) -lm

$(BUILD)/t/fuzz/%.replay: $(BUILD)/t/fuzz/replay.o $(FUZZ_LINKS)
	$(LINK) -o $@ $^ $(FUZZ_LIBRARIES)

$(BUILD)/t/fuzz/%.fuzzer: $(FUZZ_LINKS)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(FUZZ_LIBRARIES)

test-programs: $(FUZZ_TARGETS:%=$(BUILD)/t/fuzz/%.replay)

fuzz:
	$(MAKE) CC=clang BUILD=$(FUZZ_BUILD) CFLAGS='$(FUZZ_CFLAGS)' $(FUZZ:%=$(FUZZ_BUILD)/t/fuzz/%.fuzzer)
	for name in $(FUZZ); do \
		mkdir -p $(FUZZ_BUILD)/found/$$name && \
		$(FUZZ_BUILD)/t/fuzz/$$name.fuzzer -max_total_time=$(FUZZ_SECONDS) -timeout=10 -verbosity=0 \
			-print_final_stats=1 -artifact_prefix=t/fuzz/corpus/$$name/ \
			$(FUZZ_BUILD)/found/$$name t/fuzz/corpus/$$name || exit; \
	done

.PHONY: fuzz
