# The DuckDB plugin, which sees nothing of the project but ddconnector.h and is built under the
# names of both its schemes; and the connectors' test tools.

DUCKDB_OBJECTS = $(call objects,libcommon/connector/duckdb)
PLUGINS = $(BIN)/ddconnector-duckdb.so $(BIN)/ddconnector-parquet.so

all: $(PLUGINS)
$(PLUGINS): $(DUCKDB_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -shared -o $@ $^ -ldl

$(DUCKDB_OBJECTS): HARDENING += -fvisibility=hidden
$(BUILD)/libcommon/connector/duckdb/% $(BUILD)/t/tools/duckdb-sql%: \
	LANGUAGE = -std=c11 -D_GNU_SOURCE -Ilibcommon/connector -I$(BUILD)/libcommon/connector/duckdb

test-programs: $(BUILD)/t/tools/duckdb-sql
$(BUILD)/t/tools/duckdb-sql: $(BUILD)/t/tools/duckdb-sql.o $(filter %/library.o,$(DUCKDB_OBJECTS))
	$(LINK) -o $@ $^ -ldl

CONNECTOR_TOOLS = $(BUILD)/t/tools/conformance $(BUILD)/t/tools/conformance-table $(BUILD)/t/tools/snowflake-sql
test-programs: $(CONNECTOR_TOOLS) $(BUILD)/t/snowflake/driver.so
$(CONNECTOR_TOOLS): %: %.o $(BUILD)/libddprobe.a $(CONNECTOR) $(CORE)
	$(LINK) -o $@ $^ $(call libs,$(ddprobe_PACKAGES) jansson) -ldl -lm

test-programs: $(BUILD)/t/tools/ddconnector-faulty.so
$(BUILD)/t/tools/ddconnector-faulty.so: $(BUILD)/t/tools/faulty.o $(CONNECTOR) $(CORE)
	$(LINK) -shared -Wl,--exclude-libs,ALL -o $@ $^ $(call libs,libpq libcrypto jansson) -lm

# Its own SQLDisconnect, not the driver manager's.
$(BUILD)/t/snowflake/driver.so: $(BUILD)/t/snowflake/driver.o
	$(LINK) -shared -Wl,-Bsymbolic -o $@ $^

# make conformance URL=... [TABLE=NAME] [SLOW=QUERY [BROKEN=QUERY]]; they reach the shell through
# the environment.
conformance: all $(BUILD)/t/tools/conformance $(BUILD)/t/tools/conformance-table
	@export DD_CONNECTOR_PATH="$$DD_CONNECTOR_PATH:$(abspath $(BIN))" && \
		$(BUILD)/t/tools/conformance "$$URL" $${SLOW:+"$$SLOW" $${BROKEN:+"$$BROKEN"}} && \
		{ [ -z "$$TABLE" ] || $(BUILD)/t/tools/conformance-table "$$URL" "$$TABLE"; }

.PHONY: conformance
