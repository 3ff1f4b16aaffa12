# make                 builds the programs into bin/, and installs no package
# make demo            shows the main job on a throwaway PostgreSQL (KEEP=1 leaves it up)
# make test            unit tests and bats suites against throwaway servers (T=t/FOLDER/NAME.bats for one)
# make test-sanitized  the same under ASan and UBSan; `make coverage` likewise under gcov
# make bench           the figures of ddtools-speed(7) (ROWS=1000000; BENCH=probe for one part)
# make lint            clang-format, clang-tidy, shellcheck and mandoc; `make format` mends the first
# make install         and uninstall, under PREFIX and DESTDIR
# make dist, make deb  a source tarball and a Debian package, in build/

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
PLUGINDIR ?= $(PREFIX)/lib/ddtools
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
DOCDIR ?= $(PREFIX)/share/doc/ddtools
BASHDIR ?= $(PREFIX)/share/bash-completion/completions
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions

# A second build, such as a sanitized one, sets both of these.
BUILD ?= build
BIN ?= bin

CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2
WARNINGS = -Wall -Wextra -Wstrict-prototypes -Wmissing-prototypes -Wshadow -Wwrite-strings \
	-Wformat=2 -Wvla $(if $(CI),-Werror)
HARDENING = -fPIC -fstack-protector-strong -fstack-clash-protection
libs = $(shell pkg-config --libs $(1))
HEADERS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I libpq libmariadb 2>/dev/null))
LANGUAGE = -std=c11 -D_GNU_SOURCE -I. -I$(BUILD) $(HEADERS) -DDD_PLUGIN_DIR='"$(PLUGINDIR)"'
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(HARDENING) $(CPPFLAGS) $(CFLAGS) -pthread
LINK = $(CC) $(CFLAGS) -pthread -Wl,-z,relro,-z,now,--as-needed $(LDFLAGS)

PROGRAMS = $(patsubst %/main.c,%,$(wildcard dd*/main.c))
SOURCES := $(shell find dd* libcommon t -name '*.c' 2>/dev/null | sort)
objects = $(patsubst %.c,$(BUILD)/%.o,$(filter $(addsuffix /%,$(1)),$(SOURCES)))

all: $(PROGRAMS:%=$(BIN)/%)

# Names the missing packages once, in place of a screen of compiler errors.
$(BUILD)/prepared:
	@pkg-config --exists $(EVERY_PACKAGE) || { t/deps --list build; echo "run t/deps build" >&2; exit 1; }
	@mkdir -p $(@D) && touch $@

$(BUILD)/%.o: %.c | $(BUILD)/prepared
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/%.a:
	rm -f $@ && $(AR) rcs $@ $^

CORE = $(BUILD)/libddcore.a
BACKEND = $(BUILD)/libddbackend.a
CONNECTOR = $(BUILD)/libddconnector.a
$(CORE): $(call objects,$(addprefix libcommon/,command core record settings time value wording))
$(BACKEND): $(call objects,libcommon/backend libcommon/pq)
$(CONNECTOR): $(filter-out $(call objects,libcommon/connector/duckdb), \
	$(call objects,$(addprefix libcommon/,catalog connector pq)))

# What each program links besides the core: archives, then pkg-config names.
ddconf_PACKAGES = yaml-0.1 libcrypto
ddplan_ARCHIVES = $(BACKEND)
ddplan_PACKAGES = libpq libcrypto
ddpreflight_ARCHIVES = $(CONNECTOR)
ddpreflight_PACKAGES = libpq libmariadb odbc odbcinst libcrypto
ddprobe_ARCHIVES = $(CONNECTOR) $(BACKEND)
ddprobe_PACKAGES = libpq libmariadb odbc odbcinst libcrypto yajl libxxhash
ddrecord_ARCHIVES = $(BACKEND)
ddrecord_PACKAGES = libpq libcrypto
ddalert_PACKAGES = libcurl libcrypto
EVERY_PACKAGE = $(foreach name,$(PROGRAMS),$($(name)_PACKAGES)) jansson

# A program is its main.o and an archive of the rest, which the unit tests link too.
define program
$(BUILD)/lib$(1).a: $(filter-out %/main.o,$(call objects,$(1)))
$(BIN)/$(1): $(BUILD)/$(1)/main.o $(BUILD)/lib$(1).a $($(1)_ARCHIVES) $(CORE)
	@mkdir -p $$(@D)
	$$(LINK) -pie -o $$@ $$^ $$(call libs,$($(1)_PACKAGES) jansson) -ldl -lm
endef
$(foreach name,$(PROGRAMS),$(eval $(call program,$(name))))

include libcommon/backend/rules.mk
include libcommon/connector/rules.mk
include ddalert/report/rules.mk
include t/rules.mk

# PLUGINDIR is compiled in, so the objects that use it follow a change of PREFIX.
$(BUILD)/plugindir: FORCE | $(BUILD)/prepared
	@echo '$(PLUGINDIR)' | cmp -s - $@ || echo '$(PLUGINDIR)' >$@
$(patsubst %.c,$(BUILD)/%.o,$(shell grep -l DD_PLUGIN_DIR $(SOURCES))): $(BUILD)/plugindir

COMMANDS = $(PROGRAMS) ddrun
PAGES = $(wildcard man/*.[1-8])

# $(call each_installed,ACTION) calls ACTION with the mode, source and destination of every file.
each_installed = \
	$(foreach name,$(COMMANDS),$(call $(1),755,$(BIN)/$(name),$(BINDIR)/$(name))) \
	$(foreach file,$(PLUGINS),$(call $(1),644,$(file),$(PLUGINDIR)/$(notdir $(file)))) \
	$(call $(1),644,libcommon/connector/ddconnector.h,$(INCLUDEDIR)/ddconnector.h) \
	$(foreach page,$(PAGES),$(call $(1),644,$(page),$(MANDIR)/man$(subst .,,$(suffix $(page)))/$(notdir $(page)))) \
	$(foreach name,$(COMMANDS),$(call $(1),644,man/completion/ddtools.bash,$(BASHDIR)/$(name))) \
	$(call $(1),644,man/completion/_ddtools,$(ZSHDIR)/_ddtools) \
	$(foreach file,README.md CHANGELOG.md LICENSE $(wildcard man/examples/*),$(call $(1),644,$(file),$(DOCDIR)/$(file:man/%=%)))
copy = install -D -m $(1) $(2) '$(DESTDIR)$(3)' &&
remove = rm -f '$(DESTDIR)$(3)' &&

install: all
	@$(call each_installed,copy) echo 'installed under $(DESTDIR)$(PREFIX)'

uninstall:
	@$(call each_installed,remove) echo 'removed from $(DESTDIR)$(PREFIX)'
	@rmdir '$(DESTDIR)$(DOCDIR)/examples' '$(DESTDIR)$(DOCDIR)' '$(DESTDIR)$(PLUGINDIR)' 2>/dev/null || true

VERSION = $(shell sed -n 's/.*DD_VERSION "\(.*\)"/\1/p' libcommon/core/program.h)
DISTRIBUTED = Makefile README.md CHANGELOG.md CONTRIBUTING.md LICENSE .ci .clang-format .clang-tidy .gitignore \
	bin/ddrun $(PROGRAMS) libcommon man t

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/ddtools-$(VERSION).tar.gz --sort=name --owner=0 --group=0 --numeric-owner \
		--exclude=__pycache__ --transform='s,^,ddtools-$(VERSION)/,S' $(DISTRIBUTED)

deb:
	@rm -rf $(BUILD)/deb
	@$(MAKE) -s install DESTDIR=$(BUILD)/deb PREFIX=/usr ZSHDIR=/usr/share/zsh/vendor-completions
	@t/make-deb $(BUILD)/deb $(VERSION) $(BUILD)

clean:
	rm -rf $(BUILD) $(PROGRAMS:%=$(BIN)/%) $(PLUGINS)

.PHONY: all install uninstall dist deb clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:
-include $(SOURCES:%.c=$(BUILD)/%.d)
