# Embeds SQL: including "DIR/NAME.sql.h" defines NAME_sql, and including
# "ddrecord/FOLDER.h" defines the array FOLDER, with that folder's files in the order of their names.

SQL_FOLDERS = $(BUILD)/ddrecord/migrations.h $(BUILD)/ddrecord/functions.h
EMBEDDED_SQL = $(patsubst %,$(BUILD)/%.h,$(wildcard dd*/sql/*.sql libcommon/connector/*/*.sql))
c_string = { od -An -v -tx1 $(1) | sed 's/ /\\x/g; s/.*/"&"/'; }

$(EMBEDDED_SQL): $(BUILD)/%.h: %
	@mkdir -p $(@D)
	@{ echo 'static const char $(basename $(<F))_sql[] ='; $(call c_string,$<); echo ';'; } >$@

$(BUILD)/ddrecord/migrations.h: $(wildcard ddrecord/migrations/*.sql)
$(BUILD)/ddrecord/functions.h: $(wildcard ddrecord/functions/*.sql)
$(SQL_FOLDERS):
	@mkdir -p $(@D)
	@{ echo 'static const char *const $(basename $(@F))[] = {'; \
		for file in $(sort $^); do echo '('; $(call c_string,$$file); echo '),'; done; echo '};'; } >$@

$(call objects,ddplan ddrecord libcommon/connector): | $(EMBEDDED_SQL) $(SQL_FOLDERS)

# ddrun looks for the programs beside itself, so a second build gets a copy.
ifneq ($(abspath $(BIN)),$(abspath bin))
all: $(BIN)/ddrun
$(BIN)/ddrun: bin/ddrun
	install -D $< $@
endif

test-programs: $(BUILD)/t/tools/claim
$(BUILD)/t/tools/claim: $(BUILD)/t/tools/claim.o $(BACKEND) $(CORE)
	$(LINK) -o $@ $^ $(call libs,libpq libcrypto jansson)
